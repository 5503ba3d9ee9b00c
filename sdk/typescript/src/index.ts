export { Agent } from "./agent.js";
export { generateIdentity, type IdentityData } from "./account/identity.js";
export { BeamError, Failure, type BeamErrorOptions, type ErrorCode } from "./errors.js";
export { BeamFile, type FileSource, type UploadOptions } from "./files.js";
export { textOf, type Payload, type Result } from "./payload.js";

export type { Delegations, Rules } from "./account/access.js";
export type { Domain } from "./account/domain.js";
export type { ApiKeyOptions, Keys, RotateOptions } from "./account/keys.js";
export type { FindOptions } from "./directory/find.js";
export type * from "./directory/records.js";
export type { AgentOptions, Logger } from "./options.js";
export type { Inbox, PollOptions } from "./receiving/inbox.js";
export type { Intent } from "./receiving/intent.js";
export type { Answer, Handler, Task } from "./receiving/task.js";
export type { Webhook } from "./receiving/webhook.js";
export type { Call, Progress } from "./sending/call.js";
export type { SendOptions } from "./sending/sender.js";
export type { Thread, TurnOptions } from "./sending/thread.js";
