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

/** @param {Visit} visit */
export default async function domain({ signal }) {
  const address = path`/agents/${signedInAgent().beamId}/verify/domain`;
  /** @type {() => Promise<DomainCheck>} */
  const lookUp = () => asAgent.get(address, { signal });
  const check = await lookUp().catch((error) => {
    if (error instanceof Refusal && error.status === 404) return null;
    throw error;
  });

  /** @param {Record<string, string>} values */
  async function onSubmit(values) {
    await asAgent.post(address, values);
    redraw();
  }

  const name = input("domain", {
    value: check?.domain,
    placeholder: "example.com",
    required: true,
  });
  const naming = form(
    {
      submit: check ? "Change the domain" : "Get the record",
      look: check ? "" : "primary",
      onSubmit,
    },
    field("Domain", name, check?.verified && "This one stays verified until a new one is."),
  );
  const steps = [
    panel({ title: "Name the domain" }, naming),
    panel({ title: "Publish this record", lead: "At your DNS provider." }, check && record(check)),
    check
      ? watch(check, lookUp, signal)
      : panel({ title: "Wait for DNS", lead: "This page keeps looking." }),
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

/** @param {DomainCheck} check */
function record(check) {
  const parts = {
    Type: h("code", {}, "TXT"),
    Name: copyable(check.txtName, "the name"),
    Value: copyable(check.txtValue, "the value"),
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
