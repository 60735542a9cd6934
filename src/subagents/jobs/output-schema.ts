/** A job's `outputSchema`. A tool's arguments must be an object, so any other answer travels in a `result` field. */
import { type JsonObject, validateToolArguments } from "@earendil-works/pi-ai";
import { type Fields, isRecord } from "../../core/args.ts";
import { errorMessage } from "../../core/text.ts";
import { isValidationFailure } from "../../pi/validation.ts";

/** The tool through which a child answers under `outputSchema`. */
export const SUBMIT = "submit_result";

const KEYWORDS = ["type", "properties", "items", "enum", "const", "anyOf", "oneOf", "allOf", "$ref"];

function describesObject({ type, properties }: Fields): boolean {
	return type === "object" || (!type && properties !== undefined);
}

/** The parameters of {@link SUBMIT}. */
export function submitParameters(schema: Fields): Fields {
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
	return submittedAnswer(
		schema,
		validateToolArguments(tool, { type: "toolCall", id: "", name: SUBMIT, arguments: args }),
	);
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
