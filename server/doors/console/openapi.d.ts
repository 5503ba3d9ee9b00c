// The parts of an OpenAPI document that the API reference reads.

interface Schema {
  $ref?: string;
  type?: string | string[];
  format?: string;
  description?: string;
  enum?: string[];
  pattern?: string;
  minimum?: number;
  exclusiveMinimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  maxItems?: number;
  example?: unknown;
  examples?: unknown[];
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  allOf?: Schema[];
  oneOf?: Schema[];
  /** Only `ErrorCode` has it. */
  "x-codes"?: Record<string, { status: number; description: string }>;
}

/** A parameter, or a property of an object. */
interface SchemaField {
  name: string;
  schema: Schema;
  in?: "path" | "query" | "header";
  required?: boolean;
  description?: string;
}

interface ApiMessage {
  description?: string;
  content?: Record<string, { schema?: Schema }>;
}

interface Operation {
  operationId: string;
  method: string;
  path: string;
  summary: string;
  description?: string;
  tags: string[];
  /** Alternatives, of which an empty one needs nothing. */
  security?: Record<string, unknown>[];
  parameters?: SchemaField[];
  requestBody?: ApiMessage;
  responses: Record<string, ApiMessage>;
  "x-refusals"?: string[];
}
