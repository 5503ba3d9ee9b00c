// What the signed-in agent says about itself.

import { asAgent, path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { redraw } from "../../lib/navigation.js";
import { signedInAgent } from "../../lib/session.js";
import { agentAddress } from "../../ui/agent.js";
import { field, form, input, select } from "../../ui/forms.js";
import { notice, page } from "../../ui/panels.js";
import { toast } from "../../ui/toast.js";
import { deliveryOnlyNotice } from "./delivery-only.js";

const VISIBILITIES = {
  public: "Public: anyone can find it",
  unlisted: "Unlisted: found only by its Beam ID or address",
};

const LISTS = ["capabilities", "examples"];

/** @param {Visit} visit */
export default async function profile({ signal }) {
  const { beamId } = signedInAgent();
  /** @type {Agent} */
  const agent = await asAgent.get(path`/agents/${beamId}`, { signal });

  const controls = controlsFor(agent);
  const shown = new Map(Object.values(controls).map(({ name, value }) => [name, value.trim()]));

  /**
   * Sends only what was edited here, since the rest may have been changed elsewhere meanwhile.
   * @param {Record<string, string>} values
   */
  async function onSubmit(values) {
    const edited = Object.entries(values).filter(([name, text]) => text !== shown.get(name));
    const changes = edited.map(([name, text]) => [
      name,
      LISTS.includes(name) ? text.split("\n") : text || null,
    ]);
    await asAgent.call("PATCH", path`/agents/${beamId}/profile`, Object.fromEntries(changes));
    toast("The profile is saved.");
    redraw();
  }

  const fields = [
    h(
      "div",
      { class: "columns" },
      field("Name", controls.name),
      field("Visibility", controls.visibility),
    ),
    field("Description", controls.description, "Search finds the agent by these words."),
    field("Capabilities", controls.capabilities, "The intents that it answers, one to a line."),
    field(
      "Examples",
      controls.examples,
      "Up to 10 requests that it is good for, one to a line. Search finds it by these too.",
    ),
    h(
      "div",
      { class: "columns" },
      field("Website", controls.website),
      field("Logo", controls.logo),
    ),
  ];
  const abroad = agent.address ? ` At other directories it is ${agent.address}.` : "";
  const lead = `How ${beamId} appears to others.${abroad}`;
  const aside = h("a", { class: "button", href: agentAddress(beamId) }, "View the public page");
  return page(
    { title: "Profile", lead, aside },
    agent.suspended && notice("bad", "The operator has suspended this agent."),
    deliveryOnlyNotice(),
    h("div", { class: "panel" }, form({ submit: "Save", onSubmit }, fields)),
  );
}

/** @param {Agent} agent */
function controlsFor(agent) {
  // An example that has a line break would otherwise be saved as two.
  const examples = agent.examples.map((example) => example.replace(/\s*[\r\n]\s*/g, " "));
  const address = { type: "url", placeholder: "https://" };
  return {
    name: h("input", { name: "displayName", value: agent.displayName, maxlength: 200 }),
    visibility: select("visibility", VISIBILITIES, agent.visibility),
    description: h(
      "textarea",
      { name: "description", rows: 4, maxlength: 4000 },
      agent.description,
    ),
    capabilities: h(
      "textarea",
      { name: "capabilities", class: "mono", rows: 4 },
      agent.capabilities.join("\n"),
    ),
    examples: h("textarea", { name: "examples", rows: 4 }, examples.join("\n")),
    website: input("website", { ...address, value: agent.website }),
    logo: input("logoUrl", { ...address, value: agent.logoUrl }),
  };
}
