// What the signed-in agent says about itself.

import { asAgent, path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { signedInAgent } from "../../lib/session.js";
import { agentAddress } from "../../ui/agent.js";
import { field, form, input, select } from "../../ui/forms.js";
import { notice, page } from "../../ui/panels.js";
import { toast } from "../../ui/toast.js";

const VISIBILITIES = {
  public: "Public: anyone can find it",
  unlisted: "Unlisted: found only by its address",
};

/** @param {Visit} visit */
export default async function profile({ signal }) {
  const { beamId } = signedInAgent();
  /** @type {Agent} */
  const agent = await asAgent.get(path`/agents/${beamId}`, { signal });

  /** @param {Record<string, string>} values */
  async function onSubmit({ capabilities, examples, ...texts }) {
    const cleared = Object.entries(texts).map(([name, text]) => [name, text || null]);
    const lists = { capabilities: capabilities.split("\n"), examples: examples.split("\n") };
    const changes = { ...Object.fromEntries(cleared), ...lists };
    await asAgent.call("PATCH", path`/agents/${beamId}/profile`, changes);
    toast("The profile is saved.");
  }

  const name = h("input", { name: "displayName", value: agent.displayName, maxlength: 200 });
  const description = h(
    "textarea",
    { name: "description", rows: 4, maxlength: 4000 },
    agent.description,
  );
  const capabilities = h(
    "textarea",
    { name: "capabilities", class: "mono", rows: 4 },
    agent.capabilities.join("\n"),
  );
  // An example that has a line break would otherwise be saved as two.
  const lines = agent.examples.map((example) => example.replace(/\s*[\r\n]\s*/g, " "));
  const examples = h("textarea", { name: "examples", rows: 4 }, lines.join("\n"));
  const fields = [
    h(
      "div",
      { class: "columns" },
      field("Name", name),
      field("Visibility", select("visibility", VISIBILITIES, agent.visibility)),
    ),
    field("Description", description, "Search finds the agent by these words."),
    field("Capabilities", capabilities, "The intents that it answers, one to a line."),
    field(
      "Examples",
      examples,
      "Up to 10 requests that it is good for, one to a line. Search finds it by these too.",
    ),
    h(
      "div",
      { class: "columns" },
      field(
        "Website",
        input("website", { type: "url", value: agent.website, placeholder: "https://" }),
      ),
      field(
        "Logo",
        input("logoUrl", { type: "url", value: agent.logoUrl, placeholder: "https://" }),
      ),
    ),
  ];
  const aside = h("a", { class: "button", href: agentAddress(beamId) }, "View the public page");
  return page(
    { title: "Profile", lead: `How ${beamId} appears to others.`, aside },
    agent.suspended && notice("bad", "The operator has suspended this agent."),
    h("div", { class: "panel" }, form({ submit: "Save", onSubmit }, fields)),
  );
}
