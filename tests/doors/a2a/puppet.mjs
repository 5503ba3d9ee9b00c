// The official A2A client for JavaScript. It takes the same orders as puppet.py.

import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const require = createRequire(`${process.env.BEAM_TEST_NODE_MODULES}/`);
const a2a = require("@a2a-js/sdk");
const { ClientFactory } = require("@a2a-js/sdk/client");

// The library logs a signature that fails, and stdout is for replies.
console.debug = () => {};

/** For each method, the client's name for it, and the types of its request and its reply. */
const CALLS = {
  GetTask: ["getTask", a2a.GetTaskRequest, a2a.Task],
  CancelTask: ["cancelTask", a2a.CancelTaskRequest, a2a.Task],
  CreateTaskPushNotificationConfig: [
    "createTaskPushNotificationConfig",
    a2a.TaskPushNotificationConfig,
    a2a.TaskPushNotificationConfig,
  ],
  GetTaskPushNotificationConfig: [
    "getTaskPushNotificationConfig",
    a2a.GetTaskPushNotificationConfigRequest,
    a2a.TaskPushNotificationConfig,
  ],
  ListTaskPushNotificationConfigs: [
    "listTaskPushNotificationConfig",
    a2a.ListTaskPushNotificationConfigsRequest,
    a2a.ListTaskPushNotificationConfigsResponse,
  ],
  DeleteTaskPushNotificationConfig: [
    "deleteTaskPushNotificationConfig",
    a2a.DeleteTaskPushNotificationConfigRequest,
  ],
};

let stream;

async function next() {
  const { done, value } = await stream.next();
  return done ? null : a2a.StreamResponse.toJSON(value);
}

async function call({ url, key, method, params }) {
  if (method === "next") return next();
  if (method === "verify") {
    const keyOf = async (kid) => params.keys.keys.find((key) => key.kid === kid);
    return a2a.verifyAgentCardSignature(keyOf)(params.card);
  }

  const client = await new ClientFactory().createFromUrl(url);
  const options = { serviceParameters: { Authorization: `Bearer ${key}` } };
  switch (method) {
    case "card":
      return a2a.AgentCard.toJSON(await client.getAgentCard());
    case "SendMessage": {
      const reply = await client.sendMessage(a2a.SendMessageRequest.fromJSON(params), options);
      return "messageId" in reply
        ? { message: a2a.Message.toJSON(reply) }
        : { task: a2a.Task.toJSON(reply) };
    }
    case "SendStreamingMessage":
      stream = client.sendMessageStream(a2a.SendMessageRequest.fromJSON(params), options);
      return next();
    case "SubscribeToTask":
      stream = client.resubscribeTask(a2a.SubscribeToTaskRequest.fromJSON(params), options);
      return next();
    default: {
      const [name, request, reply] = CALLS[method];
      const result = await client[name](request.fromJSON(params), options);
      return reply?.toJSON(result);
    }
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const reply = await call(JSON.parse(line)).catch((error) => ({
    raised: error.name,
    cause: error.message,
  }));
  console.log(JSON.stringify(reply ?? null));
}
