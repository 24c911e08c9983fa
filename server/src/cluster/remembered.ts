/** Long enough for the steps of one check to share a failure, instead of each waiting for its own. */
const FAILURE_LIFETIME_MS = 1000;

/** The result of one read, shared by all who ask. A value is kept for good by default, and a failure never is. */
export class Remembered<T> {
  private result: Promise<T> | undefined;
  private expiresAt = Infinity;

  constructor(
    private readonly read: () => Promise<T>,
    private readonly lifetimes: { ofValue?(value: T): number; ofFailure?(error: unknown): number | undefined } = {},
  ) {}

  get(): Promise<T> {
    if (this.result && Date.now() < this.expiresAt) return this.result;
    const result = this.read();
    this.result = result;
    this.expiresAt = Infinity;
    const expireIn = (lifetimeMs: number): void => {
      if (this.holds(result)) this.expiresAt = Date.now() + lifetimeMs;
    };
    result.then(
      (value) => expireIn(this.lifetimes.ofValue?.(value) ?? Infinity),
      (error: unknown) => expireIn(this.lifetimes.ofFailure?.(error) ?? FAILURE_LIFETIME_MS),
    );
    return result;
  }

  holds(result: Promise<T>): boolean {
    return this.result === result;
  }

  forget(): void {
    this.result = undefined;
  }

  /** Forgets at once a result that was going to expire anyway, such as a failure. */
  forgetIfTemporary(): void {
    if (this.expiresAt !== Infinity) this.forget();
  }
}
