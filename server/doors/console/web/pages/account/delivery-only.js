// What a page that changes the agent says to someone who signed in with a delivery key.

import { signedInAgent } from "../../lib/session.js";
import { notice } from "../../ui/panels.js";

export function deliveryOnlyNotice() {
  const text =
    "Your key is for delivery only. To change anything here, sign in with the identity file or another key.";
  return signedInAgent().deliveryOnly && notice("accent", text);
}
