/** Fits a model's arguments to a server's schema before Pi checks them, so that no value changes on the way. */
import { type Fields, isFiller, isRecord, unquoteJson } from "../../core/args.ts";
import { advisedError } from "../../core/errors.ts";
import { PASSING_NULL } from "../../pi/null-arguments.ts";
import { alternatives, propertiesOf, requiredOf } from "./schema.ts";

/** Gives what to send for the digits of an integer that JavaScript cannot hold. */
export type LargeInteger = (digits: string, path: string) => unknown;

interface Place {
	root: Fields;
	/** Such as `edits.0.line`. */
	path: string;
	largeInteger: LargeInteger;
}

const inside = (place: Place, key: string | number): Place => ({ ...place, path: `${place.path}.${key}` });
const isObjectSchema = (schema: Fields): boolean => schema.type === "object" || Boolean(schema.properties);

function hasType(value: unknown, { type }: Fields): boolean {
	if (type === undefined) return true;
	if (value === null) return type === "null";
	if (Array.isArray(value)) return type === "array";
	return type === typeof value || (type === "integer" && Number.isInteger(value));
}

function takesZero({ minimum, exclusiveMinimum, maximum, exclusiveMaximum }: Fields): boolean {
	const tooSmall = Number(minimum) > 0 || Number(exclusiveMinimum) >= 0;
	const tooLarge = Number(maximum) < 0 || Number(exclusiveMaximum) <= 0;
	return !tooSmall && !tooLarge;
}

/** Whether the schema takes a filler as a value. */
function takesBlank(blank: unknown, schema: unknown, root: Fields): boolean {
	return alternatives(schema, root).some((one) => {
		const choices = "const" in one ? [one.const] : one.enum;
		if (Array.isArray(choices)) return choices.includes(blank);
		if (!hasType(blank, one)) return false;
		if (typeof blank === "string") return blank.length >= Number(one.minLength ?? 0);
		if (typeof blank === "number") return takesZero(one);
		if (Array.isArray(blank)) {
			return blank.length >= Number(one.minItems ?? 0) && blank.every((item) => takesBlank(item, one.items, root));
		}
		if (!isRecord(blank)) return true;
		const fields = new Map(propertiesOf(one));
		const hasRequired = requiredOf(one).every((key) => key in blank && takesBlank(blank[key], fields.get(key), root));
		return hasRequired && Object.keys(blank).length >= Number(one.minProperties ?? 0);
	});
}

function fitObject(sent: Fields, schemas: Fields[], place: Place): Fields {
	const { root } = place;
	const [only] = schemas.length === 1 ? schemas : [];
	const required = only ? requiredOf(only) : [];
	const fitted = new Map<string, unknown>();
	for (const [key, value] of Object.entries(sent)) {
		if (value === undefined) continue;
		const declared = schemas.flatMap((schema) => new Map(propertiesOf(schema)).get(key) ?? []);
		if (declared.length === 0) {
			const others = only?.additionalProperties;
			if (others !== false || !isFiller(value)) fitted.set(key, fitValue(value, others, inside(place, key)));
			continue;
		}
		const schema = { anyOf: declared };
		const isOptional = !schemas.every((one) => requiredOf(one).includes(key));
		const isRefusedBlank = isOptional && isFiller(value) && !takesBlank(value, schema, root);
		if (!isRefusedBlank) fitted.set(key, fitValue(value, schema, inside(place, key)));
		else if (value === null) fitted.set(key, PASSING_NULL);
	}
	// Schemas made from zod call a field with a default required.
	for (const [key, schema] of only ? propertiesOf(only) : []) {
		const fallback = isRecord(schema) ? schema.default : undefined;
		if (required.includes(key) && !fitted.has(key) && fallback !== undefined) fitted.set(key, fallback);
	}
	return Object.fromEntries(fitted);
}

/** Refuses what Pi would turn into another value, such as `null` into `"null"` or 2.5 into 2. */
function fitScalar(value: unknown, options: Fields[], { path, largeInteger }: Place): unknown {
	if (typeof value === "number" && Number.isInteger(value) && !Number.isSafeInteger(value) && Math.abs(value) < 1e21) {
		throw advisedError(`${path} is too large to be read exactly as a number.`, "Send its digits as a string.");
	}
	if (options.some((one) => hasType(value, one))) return value;
	const types = options.map(({ type }) => type);
	const isNumeric = types.includes("integer") || types.includes("number");
	const isDigits = typeof value === "string" && /^-?[1-9]\d*$/.test(value);
	if (isNumeric && isDigits && !Number.isSafeInteger(Number(value))) return largeInteger(value, path);
	const losesFraction = types.includes("integer") && !types.includes("number") && Number(value) % 1;
	if (value === null || losesFraction || (isNumeric && value === "")) {
		throw new Error(`${path} must be ${types.join(" or ")}, not ${JSON.stringify(value)}.`);
	}
	return value;
}

function fitValue(sent: unknown, schema: unknown, place: Place): unknown {
	const options = alternatives(schema, place.root);
	const objects = options.filter(isObjectSchema);
	const list = options.find(({ type }) => type === "array");
	const takesText = options.some((one) => one.type === "string" || !(one.type || one.properties));
	const value = (objects.length > 0 || list) && !takesText ? unquoteJson(sent) : sent;
	if (Array.isArray(value)) return value.map((item, index) => fitValue(item, list?.items, inside(place, index)));
	if (!isRecord(value)) return fitScalar(value, options, place);
	return fitObject(value, objects.length > 0 ? objects : [{}], place);
}

/**
 * - JSON text is parsed where the schema wants an object or a list and would not take text.
 * - An optional field is left out if it holds a filler that the schema refuses. A null is kept for the server to judge.
 * - A required field that is missing gets its default.
 */
export function fitArguments(sent: unknown, parameters: Fields, largeInteger: LargeInteger): Fields {
	return fitValue(sent ?? {}, parameters, { root: parameters, path: "args", largeInteger }) as Fields;
}
