// Rules on who may send what: an agent's own, or an org's for its members.

import { h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { isAddress } from "../lib/names.js";
import { redraw } from "../lib/navigation.js";
import { prose } from "./code.js";
import { ask, confirmation } from "./dialog.js";
import { action, field, form, input, select } from "./forms.js";
import { table } from "./lists.js";
import { badge, emptyState, notice, panel } from "./panels.js";
import { toast } from "./toast.js";

/**
 * @typedef {Omit<Rule, "id" | "warning">} Terms
 *
 * @typedef {object} Rulebook
 * @property {() => Promise<{rules: Rule[]}>} read Asked again before each change, since others edit them too.
 * @property {string} subject Whom they guard, such as "this agent" or "the members of acme".
 * @property {(terms: Terms) => Promise<unknown>} add
 * @property {(rule: Rule) => Promise<unknown>} remove
 */

export const HOW_RULES_WORK =
  "A deny rule always wins. Once an allow rule covers an intent, only the senders that match one may send it. An agent at another directory also needs an allow rule for its address, which shuts out nobody here.";

/** @param {Rulebook} book */
export async function rulesEditor(book) {
  const { rules } = await book.read();
  const warnings = new Set(rules.flatMap((rule) => rule.warning ?? []));
  const text = `No rule here keeps anyone from writing to ${book.subject}.`;
  const list = table(rules, {
    Effect: (rule) => (rule.effect === "allow" ? badge("good", "Allow") : badge("bad", "Deny")),
    Intent: (rule) => (rule.intentType === "*" ? "Any" : h("code", {}, rule.intentType)),
    From: (rule) => senders(rule),
    "Least trust": (rule) => rule.minTrust ?? "–",
    actions: (rule) => action("Remove", () => askToRemove(book, rule), "small"),
  });
  return [
    [...warnings].map((warning) => notice("warning", prose(sentence(warning)))),
    rules.length > 0 ? list : emptyState({ icon: "shield", title: "No rules", text }),
    panel({ title: "Add a rule" }, ruleForm(book)),
  ];
}

/** @param {Rule} rule */
function senders({ allowedFrom }) {
  if (allowedFrom === "*") return "Anyone";
  const everywhere = h("small", { class: "muted line" }, "Anyone at another directory");
  return [h("code", {}, allowedFrom), allowedFrom === "*@*" && everywhere];
}

/** @param {Rulebook} book */
function ruleForm(book) {
  const effect = select("effect", { allow: "Allow", deny: "Deny" });
  const trust = input("minTrust", { type: "number", min: 0, max: 1, step: "any" });
  effect.addEventListener("change", () => (trust.disabled = effect.value === "deny"));

  /** @param {Record<string, string>} values */
  async function onSubmit({ effect, intentType, allowedFrom, minTrust }) {
    /** @type {Terms} */
    const terms = {
      effect: effect === "deny" ? "deny" : "allow",
      intentType,
      allowedFrom,
      minTrust: minTrust ? Number(minTrust) : null,
    };
    const question = shutOutQuestion(await book.read(), book.subject, terms);
    if (question) await confirmation(question);
    await book.add(terms);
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
      prose(
        "A Beam ID, `*@org.beam.directory` or `*`. At other directories: `bot@quay.example`, `*@quay.example` or `*@*`.",
      ),
    ),
    field("Least trust", trust, "Optional, from 0 to 1."),
  ];
  return form({ submit: "Add the rule", onSubmit }, h("div", { class: "columns" }, fields));
}

/**
 * What to ask before a rule that shuts out senders whom it does not name, or null.
 * @param {{rules: Rule[]}} existing
 * @param {string} subject
 * @param {Terms} terms
 */
function shutOutQuestion({ rules }, subject, { effect, intentType, allowedFrom, minTrust }) {
  const what = intentType === "*" ? "anything" : h("code", {}, intentType);
  const submit = "Shut them out";
  if (effect === "deny") {
    const text = ["Nobody may then send ", what, ` to ${subject}, and such mail that waits fails.`];
    return allowedFrom === "*" ? { title: "Shut everyone out?", text, submit } : null;
  }
  const admitsAll = allowedFrom === "*" && !minTrust;
  if (admitsAll || isAddress(allowedFrom) || allowRulesFor(intentType, rules).length > 0)
    return null;
  const who = allowedFrom === "*" ? "agents" : h("code", {}, allowedFrom);
  const text = [
    "Only ",
    who,
    minTrust ? ` with a trust of ${minTrust} or more` : "",
    " may then send ",
    what,
    ` to ${subject}, unless another rule allows more. Everyone else is refused, and their waiting mail fails.`,
  ];
  return { title: "Shut everyone else out?", text, submit };
}

/**
 * Whether it closes its intents to the local senders that it does not name.
 * @param {Rule} rule
 */
function isLocalAllow({ effect, allowedFrom }) {
  return effect === "allow" && !isAddress(allowedFrom);
}

/**
 * @param {string} intentType
 * @param {Rule[]} rules
 */
function allowRulesFor(intentType, rules) {
  return rules.filter((it) => isLocalAllow(it) && ["*", intentType].includes(it.intentType));
}

/**
 * @param {Rulebook} book
 * @param {Rule} rule
 */
async function askToRemove({ read, remove }, rule) {
  const others = (await read()).rules.filter(({ id }) => id !== rule.id);
  ask({
    title: "Remove this rule?",
    text: effectOfRemoving(rule, others),
    submit: "Remove",
    onSubmit: () => remove(rule),
    done: "The rule is removed.",
  });
}

/**
 * @param {Rule} rule
 * @param {Rule[]} others
 */
function effectOfRemoving({ effect, intentType, allowedFrom }, others) {
  const sender = allowedFrom === "*" ? "anyone" : allowedFrom;
  if (effect === "deny") return `It no longer keeps out ${sender}.`;
  const shutOut = `Unless another rule allows them, those it admits (${sender}) are shut out, and their waiting mail fails.`;
  if (isAddress(allowedFrom)) return shutOut;
  const allStayClosed = allowRulesFor(intentType, others).length > 0;
  const someStayClosed = allStayClosed || (intentType === "*" && others.some(isLocalAllow));
  const sentences = [
    someStayClosed && shutOut,
    !allStayClosed &&
      "Where no other allow rule covers an intent, anyone at this directory may then send it.",
  ];
  return sentences.filter(Boolean).join(" ");
}
