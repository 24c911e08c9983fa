import { dig, objectAt } from "../../../base/json";
import { frozen, frozenExcept, onCreate, onUpdate, onUpdateIf } from "../changes";
import type { Field } from "../field";
import { DNS_SUBDOMAIN } from "../formats";
import { SELECTOR, SELECTS_TEMPLATE } from "../metadata";
import { POD_TEMPLATE } from "../pods/pod-spec";
import {
  all,
  at,
  each,
  forbidden,
  forFields,
  isNot,
  isSet,
  NOT_NEGATIVE,
  oneAlternative,
  oneOf,
  only,
  required,
  requiredIf,
  struct,
  textThat,
  when,
  type Rule,
} from "../rules";
import { isSchedule, isTimeZone } from "./schedule";

const FAILURE_RULE = struct(
  {
    action: [required, oneOf("Count FailIndex FailJob Ignore")],
    onExitCodes: struct({ operator: [required, oneOf("In NotIn")], values: required }),
  },
  oneAlternative("onExitCodes or onPodConditions", "action name"),
);

const JOB_SPEC = struct(
  {
    ...forFields(
      "parallelism completions activeDeadlineSeconds backoffLimit ttlSecondsAfterFinished backoffLimitPerIndex maxFailedIndexes",
      NOT_NEGATIVE,
    ),
    completionMode: oneOf("Indexed NonIndexed"),
    podReplacementPolicy: oneOf("Failed TerminatingOrFailed"),
    "podFailurePolicy.rules": each(FAILURE_RULE),
    template: POD_TEMPLATE,
    "template.spec.restartPolicy": (policy) => {
      // The default of a pod is the one value that a Job cannot have.
      if (policy.text === "Always") policy.refuse("Required value", 'a Job needs "OnFailure" or "Never"');
    },
  },
  when("completionMode", "Indexed", at("completions", requiredIf("an Indexed Job needs it"))),
  when(
    "completionMode",
    isNot("Indexed"),
    struct(forFields("backoffLimitPerIndex maxFailedIndexes", forbidden("only an Indexed Job has it"))),
  ),
  when("podFailurePolicy", isSet, at("template.spec.restartPolicy", only("Never", " with a podFailurePolicy"))),
);

const shorterThan = (length: number, why: string): Rule =>
  textThat((name) => name.length < length, `must be at most ${length - 1} characters, ${why}`);

const isSuspended = ({ old }: Field): boolean => dig(old, "suspend") === true;
const SCHEDULING =
  "metadata\\.(labels|annotations)|metadata$|spec\\.(affinity|nodeSelector|tolerations|schedulingGates";

/** The server adds the Job's own id to the selector, and wants to find no more in it than the labels that it generates. */
const GENERATED_SELECTOR: Rule = (selector) => {
  for (const label of selector.at("matchLabels").entries)
    if (!label.key.endsWith("job-name"))
      label.refuse("Forbidden", "the server makes the selector, unless manualSelector is true");
};

export const JOB = struct(
  {
    "metadata.name": DNS_SUBDOMAIN,
    spec: struct(
      { selector: SELECTOR },
      JOB_SPEC,
      when("manualSelector", "true", at("selector", required), SELECTS_TEMPLATE),
      onUpdate(
        struct(
          forFields("selector completionMode podFailurePolicy backoffLimitPerIndex managedBy successPolicy", frozen),
        ),
      ),
      onUpdateIf(
        ({ value }) =>
          objectAt(value).completionMode !== "Indexed" || dig(value, "completions") !== dig(value, "parallelism"),
        at("completions", frozen),
      ),
      onUpdateIf((spec) => !isSuspended(spec), at("template", frozen)),
      onUpdateIf(
        isSuspended,
        at("template", frozenExcept(new RegExp(`^(${SCHEDULING}|\\w+\\.\\d+\\.resources))(\\.|$)`))),
      ),
    ),
  },
  onCreate(
    when(
      "spec.manualSelector",
      isNot("true"),
      at("metadata.name", shorterThan(64, "since it becomes a label")),
      at("spec.selector", GENERATED_SELECTOR),
    ),
  ),
);

export const CRON_JOB = struct(
  {
    "metadata.name": DNS_SUBDOMAIN,
    spec: struct({
      schedule: [
        required,
        textThat(
          isSchedule,
          'must be five fields from minute to weekday, as in "30 6 * * 1-5", or a word such as @daily',
        ),
      ],
      timeZone: textThat(isTimeZone, "must be the name of a time zone, such as Europe/Paris"),
      concurrencyPolicy: oneOf("Allow Forbid Replace"),
      ...forFields("startingDeadlineSeconds successfulJobsHistoryLimit failedJobsHistoryLimit", NOT_NEGATIVE),
      "jobTemplate.spec": all(JOB_SPEC, at("selector", forbidden("the server makes the selector of each Job"))),
    }),
  },
  onCreate(
    at("metadata.name", shorterThan(53, "since its Jobs get a suffix")),
    at(
      "spec.schedule",
      textThat((schedule) => !schedule.includes("TZ"), "must not name a time zone; use timeZone for that"),
    ),
  ),
);
