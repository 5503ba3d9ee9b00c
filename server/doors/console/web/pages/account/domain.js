// Proving a domain: name it, publish the record, and watch DNS until the record is there.

import { asAgent, path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { redraw } from "../../lib/navigation.js";
import { signedInAgent } from "../../lib/session.js";
import { copyable, prose } from "../../ui/code.js";
import { ask } from "../../ui/dialog.js";
import { action, field, form, input } from "../../ui/forms.js";
import { table } from "../../ui/lists.js";
import { badge, facts, notice, page, panel } from "../../ui/panels.js";
import { dnsPanel } from "./dns.js";

/** Whether a domain has just been named, and so is not looked for yet. */
let isUnpublished = false;

/** @param {Visit} visit */
export default async function domain({ signal }) {
  const { beamId, scope } = signedInAgent();
  /** @type {{verified: DomainClaim | null, pending: DomainClaim | null}} */
  const { verified, pending } = await asAgent.get(path`/agents/${beamId}/domains`, { signal });
  const claims = [verified, pending].filter((claim) => claim !== null);
  const claim = pending ?? verified;
  const waits = isUnpublished && pending;
  isUnpublished = false;

  const mayChange = scope === "full";
  const naming = mayChange
    ? namingForm(claim, verified)
    : notice("accent", prose("Naming or removing a domain takes a key of scope `full`."));
  const steps = [
    panel({ title: "Name the domain" }, naming),
    panel({ title: "Publish this record", lead: "At your DNS provider." }, claim && record(claim)),
    claim && !waits ? dnsPanel(claim, signal) : beforeLooking(Boolean(claim)),
  ];
  return page(
    {
      title: "Domain",
      lead: "A verified domain shows who is behind the agent, and is the largest part of its trust.",
    },
    claims.length > 0 && h("div", { class: "beside-steps" }, claimTable(claims, mayChange)),
    h(
      "ol",
      { class: "steps" },
      steps.map((step) => h("li", {}, step)),
    ),
  );
}

/**
 * @param {DomainClaim[]} claims
 * @param {boolean} mayChange
 */
function claimTable(claims, mayChange) {
  return table(claims, {
    Domain: (claim) => claim.domain,
    State: (claim) => (claim.verified ? badge("good", "Verified") : badge("warning", "Pending")),
    actions: (claim) => mayChange && action("Remove", () => askToRemove(claim), "small"),
  });
}

/**
 * @param {DomainClaim | null} claim
 * @param {DomainClaim | null} verified
 */
function namingForm(claim, verified) {
  /** @param {Record<string, string>} values */
  async function onSubmit(values) {
    await asAgent.post(path`/agents/${signedInAgent().beamId}/verify/domain`, values);
    isUnpublished = true;
    redraw();
  }
  const name = input("domain", {
    value: claim?.domain,
    placeholder: "example.com",
    required: true,
  });
  return form(
    {
      submit: claim ? "Change the domain" : "Get the record",
      look: claim ? "" : "primary",
      onSubmit,
    },
    field("Domain", name, verified && `${verified.domain} stays verified until a new one is.`),
  );
}

/** @param {DomainClaim} claim */
function askToRemove({ domain, verified }) {
  ask({
    title: `Remove ${domain}?`,
    text: verified
      ? "The agent loses this domain's badge and its part of the trust score, until it is verified again."
      : "The directory no longer waits for its record.",
    submit: "Remove",
    onSubmit: () => asAgent.delete(path`/agents/${signedInAgent().beamId}/domains/${domain}`),
    done: "The domain is removed.",
  });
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
