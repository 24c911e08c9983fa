// The schedule of a CronJob, as the server's cron parser reads it. Libraries for JavaScript each read another dialect.
import { tried } from "../../../base/errors";
import { wordsOf } from "../rules";

const COLUMNS = [
  { least: 0, most: 59, names: [] },
  { least: 0, most: 23, names: [] },
  { least: 1, most: 31, names: [] },
  { least: 1, most: 12, names: wordsOf("jan feb mar apr may jun jul aug sep oct nov dec") },
  { least: 0, most: 6, names: wordsOf("sun mon tue wed thu fri sat") },
];

export function isSchedule(schedule: string): boolean {
  const text = schedule.replace(/^(CRON_)?TZ=\S* +/, "");
  if (text.startsWith("@")) return /^@(yearly|annually|monthly|weekly|daily|midnight|hourly|every .+)$/.test(text);
  const fields = wordsOf(text);
  return (
    fields.length === 5 &&
    COLUMNS.every((column, index) => fields[index]?.split(",").every((range) => isRange(range, column)))
  );
}

function isRange(range: string, { least, most, names }: (typeof COLUMNS)[number]): boolean {
  const numberOf = (word: string): number => {
    const named = names.findIndex((name) => name === word.toLowerCase());
    return named >= 0 ? named + least : /^\+?\d+$/.test(word) ? Number(word) : NaN;
  };
  const [span = "", step = "1", ...extra] = range.split("/");
  if (extra.length > 0 || !/^\+?0*[1-9]\d*$/.test(step)) return false;
  if (range === "" || /^[*?](-|$)/.test(span)) return true;
  const [from = NaN, to = from, ...more] = span.split("-").map(numberOf);
  return more.length === 0 && least <= from && from <= to && to <= most;
}

export function isTimeZone(name: string): boolean {
  const known = tried(() => new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions().timeZone);
  // JavaScript ignores the case of a name, and the server does not.
  return (
    known !== undefined &&
    name.split("/").every((part) => /^[A-Z]/.test(part)) &&
    (known === name || known.toLowerCase() !== name.toLowerCase())
  );
}
