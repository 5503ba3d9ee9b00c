// Proving a domain: name it, publish the record, and watch DNS until the record is there.

import { Refusal, asAgent, path } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { exactTime } from "../../lib/format.js";
import { redraw } from "../../lib/navigation.js";
import { poll } from "../../lib/polling.js";
import { signedInAgent } from "../../lib/session.js";
import { copyable } from "../../ui/code.js";
import { action, field, form, input } from "../../ui/forms.js";
import { facts, notice, page, panel } from "../../ui/panels.js";

const CHECK_INTERVAL = 5000;

const FINDINGS = {
  no_record: "There is no TXT record of that name. A new one can take some minutes to appear.",
  wrong_value: "That name has TXT records, but none with this value.",
  dns_error: "DNS failed, or did not answer.",
};

/** @type {DomainClaim | null} A domain that has just been named, and is not looked for yet. */
let named = null;

/** @param {Visit} visit */
export default async function domain({ signal }) {
  const address = path`/agents/${signedInAgent().beamId}/verify/domain`;
  /** @type {() => Promise<DomainCheck>} */
  const lookUp = () => asAgent.get(address, { signal });
  const unpublished = named?.verified ? null : named;
  named = null;
  const check = unpublished ? null : await lookUp().catch(unlessUnnamed);
  const claim = unpublished ?? check;

  /** @param {Record<string, string>} values */
  async function onSubmit(values) {
    named = await asAgent.post(address, values);
    redraw();
  }

  const name = input("domain", {
    value: claim?.domain,
    placeholder: "example.com",
    required: true,
  });
  const naming = form(
    {
      submit: claim ? "Change the domain" : "Get the record",
      look: claim ? "" : "primary",
      onSubmit,
    },
    field("Domain", name, claim?.verified && "This one stays verified until a new one is."),
  );
  const steps = [
    panel({ title: "Name the domain" }, naming),
    panel({ title: "Publish this record", lead: "At your DNS provider." }, claim && record(claim)),
    check ? watch(check, lookUp, signal) : beforeLooking(Boolean(claim)),
  ];
  return page(
    {
      title: "Domain",
      lead: "A verified domain shows who is behind the agent, and is the largest part of its trust.",
    },
    h(
      "ol",
      { class: "steps" },
      steps.map((step) => h("li", {}, step)),
    ),
  );
}

/** @param {Error} error */
function unlessUnnamed(error) {
  if (error instanceof Refusal && error.status === 404) return null;
  throw error;
}

/** @param {boolean} hasRecord */
function beforeLooking(hasRecord) {
  const lead = "Publish the record first: resolvers remember a missing one, often for an hour.";
  const start = hasRecord && action("Start looking", redraw, "primary");
  return panel({ title: "Wait for DNS", lead }, start && h("div", {}, start));
}

/** @param {DomainClaim} claim */
function record(claim) {
  const parts = {
    Type: h("code", {}, "TXT"),
    Name: copyable(claim.txtName, "the name"),
    Value: copyable(claim.txtValue, "the value"),
  };
  return facts(parts, "facts side-by-side");
}

/**
 * @param {DomainCheck} first
 * @param {() => Promise<DomainCheck>} lookUp
 * @param {AbortSignal} signal
 */
function watch(first, lookUp, signal) {
  const verdict = h("div", { role: "status" });
  const answer = h("div");

  /** @param {DomainCheck} check */
  function show(check) {
    const finding = findingOf(check);
    // A screen reader should hear news, not each look.
    if (finding.textContent !== verdict.textContent) fill(verdict, finding);
    const records = check.records.map((text) => h("div", {}, h("code", {}, text)));
    const seen = {
      "DNS returns": records.length > 0 ? records : "Nothing",
      Asked: exactTime(check.checkedAt),
      "Resolvers may repeat this for": check.cachedFor && `${Math.ceil(check.cachedFor / 60)} min`,
    };
    fill(answer, facts(seen, "facts side-by-side"));
    return Boolean(check.reason);
  }

  const lookAgain = async () => show(await lookUp());
  const onFailure = (/** @type {Error} */ error) => fill(verdict, notice("bad", error.message));
  if (show(first)) void poll({ every: CHECK_INTERVAL, signal, onFailure }, lookAgain);
  return panel(
    { title: "Wait for DNS", aside: action("Check now", lookAgain, "small") },
    verdict,
    answer,
  );
}

/** @param {DomainCheck} check */
function findingOf({ domain, verified, reason }) {
  if (!reason)
    return notice(
      "good",
      `The domain ${domain} is verified. Keep the record: it is checked daily.`,
    );
  return notice(
    "warning",
    FINDINGS[reason],
    verified && " The domain is still verified, but needs its record.",
  );
}
