/** A job's `outputSchema`. A tool's arguments must be an object, so any other answer travels in a `result` field. */
import { type JsonObject, validateToolArguments } from "@earendil-works/pi-ai";
import { type Fields, isRecord } from "../../core/args.ts";
import { errorMessage } from "../../core/text.ts";
import { isValidationFailure } from "../../pi/validation.ts";

/** The tool through which a child answers under `outputSchema`. */
export const SUBMIT = "submit_result";

const KEYWORDS = ["type", "properties", "items", "enum", "const", "anyOf", "oneOf", "allOf", "$ref"];

/** OpenAI refuses these at the top of a tool's parameters, and Anthropic is not sent them. */
const NOT_AT_TOP = ["anyOf", "oneOf", "allOf", "enum", "not"];

function describesObject(schema: Fields): boolean {
	const { type, properties } = schema;
	if (NOT_AT_TOP.some((keyword) => keyword in schema)) return false;
	return type === "object" || (!type && properties !== undefined);
}

/** Says what JSON Schema leaves unsaid: OpenAI refuses a list without `items`, and on Grok a bare object takes no field. */
function spelledOut(schema: Fields): Fields {
	return JSON.parse(JSON.stringify(schema), (_key, part) => {
		if (part?.type === "array") return { ...part, items: part.items ?? {} };
		const isFreeForm = part?.type === "object" && !part.properties && part.additionalProperties === undefined;
		return isFreeForm ? { ...part, properties: {}, additionalProperties: true } : part;
	});
}

/** The parameters of {@link SUBMIT}. */
export function submitParameters(written: Fields): Fields {
	const schema = spelledOut(written);
	if (describesObject(schema)) return { ...schema, type: "object" };
	// Definitions stay at the top, and every other reference follows the schema into the field.
	const moved = JSON.stringify(schema).replace(/"\$ref":"#(?!\/(\$defs|definitions)\/)/g, "$&/properties/result");
	const { $schema: _dialect, $defs, definitions, ...result } = JSON.parse(moved);
	const parameters = { type: "object", properties: { result }, required: ["result"] };
	return { ...parameters, ...($defs && { $defs }), ...(definitions && { definitions }) };
}

/** The answer in the arguments of a {@link SUBMIT} call. */
export function submittedAnswer(schema: Fields, args: unknown): unknown {
	return describesObject(schema) ? args : (args as Fields).result;
}

/** `answer` as Pi would hand it to {@link SUBMIT}, or Pi's error on what does not fit. */
export function validateAnswer(schema: Fields, answer: unknown): unknown {
	const tool = { name: SUBMIT, description: "", parameters: submitParameters(schema) };
	const args = (describesObject(schema) ? answer : { result: answer }) as JsonObject;
	const checked = validateToolArguments(tool, { type: "toolCall", id: "", name: SUBMIT, arguments: args });
	return submittedAnswer(schema, checked);
}

export function checkSchema(schema: unknown): Fields | undefined {
	if (schema === undefined) return undefined;
	if (!isRecord(schema) || !KEYWORDS.some((keyword) => keyword in schema)) {
		throw new Error('"outputSchema" must be a JSON Schema, such as {"type": "array", "items": {"type": "string"}}.');
	}
	try {
		// Pi compiles a schema when it first checks something against it.
		validateAnswer(schema, {});
	} catch (error) {
		const cause = errorMessage(error);
		if (!isValidationFailure(cause, SUBMIT)) throw new Error(`"outputSchema" is not valid: ${cause}`);
	}
	return schema;
}
