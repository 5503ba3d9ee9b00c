// Who may write to the signed-in agent.

import { asAgent, path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { redraw } from "../../lib/navigation.js";
import { signedInAgent } from "../../lib/session.js";
import { prose } from "../../ui/code.js";
import { ask } from "../../ui/dialog.js";
import { action, field, form, input, select } from "../../ui/forms.js";
import { table } from "../../ui/lists.js";
import { badge, emptyState, page, panel } from "../../ui/panels.js";
import { toast } from "../../ui/toast.js";

/** @type {import("../../ui/lists.js").Columns<Rule>} */
const COLUMNS = {
  Effect: (rule) => (rule.effect === "allow" ? badge("good", "Allow") : badge("bad", "Deny")),
  Intent: (rule) => (rule.intentType === "*" ? "Any" : h("code", {}, rule.intentType)),
  From: (rule) => (rule.allowedFrom === "*" ? "Anyone" : h("code", {}, rule.allowedFrom)),
  "Least trust": (rule) => rule.minTrust ?? "–",
  actions: (rule) => action("Remove", () => askToRemove(rule), "small"),
};

/** @param {Visit} visit */
export default async function rules({ signal }) {
  const { beamId } = signedInAgent();
  const { rules } = await asAgent.get(path`/acl/${beamId}`, { signal });
  const lead =
    "A deny rule always wins. Once an allow rule covers an intent, only the senders that match one may send it.";
  return page(
    { title: "Rules", lead },
    rules.length > 0
      ? table(rules, COLUMNS)
      : emptyState({
          icon: "shield",
          title: "No rules",
          text: "Every agent may send this one any intent.",
        }),
    panel({ title: "Add a rule" }, ruleForm(beamId)),
  );
}

/** @param {string} targetBeamId */
function ruleForm(targetBeamId) {
  const effect = select("effect", { allow: "Allow", deny: "Deny" });
  const trust = input("minTrust", { type: "number", min: 0, max: 1, step: "any" });
  effect.addEventListener("change", () => (trust.disabled = effect.value === "deny"));

  /** @param {Record<string, string>} values */
  async function onSubmit({ minTrust, ...terms }) {
    await asAgent.post("/acl", {
      ...terms,
      targetBeamId,
      minTrust: minTrust ? Number(minTrust) : null,
    });
    toast("The rule is in force.");
    redraw();
  }

  const fields = [
    field("Effect", effect),
    field(
      "Intent",
      input("intentType", { value: "*", required: true }),
      prose("One name, or `*` for any."),
    ),
    field(
      "From",
      input("allowedFrom", { required: true }),
      prose("An address, `*@org.beam.directory` or `*`."),
    ),
    field("Least trust", trust, "Optional, from 0 to 1."),
  ];
  return form({ submit: "Add the rule", onSubmit }, h("div", { class: "columns" }, fields));
}

/** @param {Rule} rule */
function askToRemove(rule) {
  ask({
    title: "Remove this rule?",
    text:
      rule.effect === "allow"
        ? "If no other allow rule covers its intent, anyone may send that intent again."
        : `It no longer keeps out ${rule.allowedFrom}.`,
    submit: "Remove",
    onSubmit: () => asAgent.delete(path`/acl/${rule.id}`),
    done: "The rule is removed.",
  });
}
