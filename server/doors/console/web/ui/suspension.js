// The operator's button that suspends an agent, or restores it.

import { asOperator, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { nameOf } from "../lib/names.js";
import { ask } from "./dialog.js";
import { action, field } from "./forms.js";

const STEPS = {
  suspend: {
    verb: "Suspend",
    text: "It leaves search, loses its sockets and invitations, and can neither send nor receive until you restore it.",
    outcome: "suspended",
  },
  restore: {
    verb: "Restore",
    text: "It gets its trust back, and can send and receive again.",
    outcome: "restored",
  },
};

/**
 * @param {Pick<Agent, "beamId" | "address" | "remote" | "suspended">} agent
 * @param {import("./forms.js").Look} [look]
 */
export function suspensionButton(agent, look) {
  const { beamId, suspended } = agent;
  const step = suspended ? "restore" : "suspend";
  const { verb, text, outcome } = STEPS[step];
  const askForReason = () =>
    ask(
      {
        title: `${verb} ${nameOf(agent)}?`,
        text,
        submit: verb,
        look: suspended ? "primary" : "danger",
        onSubmit: ({ reason }) =>
          asOperator.post(path`/admin/agents/${beamId}/${step}`, { reason: reason || null }),
        done: `The agent is ${outcome}.`,
      },
      field(
        "Reason",
        h("input", { name: "reason", maxlength: 4000 }),
        "Optional. It goes in the audit log.",
      ),
    );
  return action(verb, askForReason, look);
}
