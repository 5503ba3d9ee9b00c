// Proving a domain: name it, publish the record, and watch DNS until the record is there.

import { asAgent, path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { redraw } from "../../lib/navigation.js";
import { signedInAgent } from "../../lib/session.js";
import { prose } from "../../ui/code.js";
import { ask } from "../../ui/dialog.js";
import { FINDINGS, beforeLooking, dnsPanel, recordPanel } from "../../ui/dns.js";
import { action, field, form, input } from "../../ui/forms.js";
import { table } from "../../ui/lists.js";
import { badge, notice, page, panel, steps } from "../../ui/panels.js";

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
  const panels = [
    panel({ title: "Name the domain" }, naming),
    recordPanel(claim),
    claim && !waits ? watchPanel(claim, signal) : beforeLooking(Boolean(claim)),
  ];
  return page(
    {
      title: "Domain",
      lead: "A verified domain shows who is behind the agent, and is the largest part of its trust.",
    },
    claims.length > 0 && h("div", { class: "beside-steps" }, claimTable(claims, mayChange)),
    steps(panels),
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

/**
 * @param {DomainClaim} claim
 * @param {AbortSignal} signal
 */
function watchPanel(claim, signal) {
  /** @type {() => Promise<DomainClaim & DnsCheck>} */
  const check = () =>
    asAgent.get(path`/agents/${signedInAgent().beamId}/verify/domain`, { signal });
  const outdatesPage = (/** @type {DomainClaim} */ { verified, domain }) =>
    verified !== claim.verified || domain !== claim.domain;
  return dnsPanel({ check, outdatesPage, findingOf }, signal);
}

/** @param {DomainClaim & DnsCheck} check */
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
