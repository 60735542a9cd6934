/** A server's request for input, asked through the question form and checked against the server's schema. */
import { Value } from "typebox/value";
import { type Fields, fieldsIn, isRecord } from "../../core/args.ts";
import type { Answer, Answers, Question, QuestionOption } from "../../core/contracts.ts";
import { safeLine } from "../../core/text.ts";
import { openBrowser } from "../auth/browser.ts";
import { propertiesOf, requiredOf } from "../catalog/schema.ts";

const MAX_FIELDS = 50;

export type Ask = (questions: Question[]) => Promise<Answers>;
type Outcome = { action: "accept"; content?: Fields } | { action: "decline" | "cancel" };

interface Field {
	name: string;
	schema: Fields;
	required: boolean;
	/** The values behind the options, in order. None means a typed answer. */
	choices: { value: unknown; label: string }[];
}

function choicesOf(schema: Fields): Field["choices"] {
	if (schema.type === "boolean") return [true, false].map((value) => ({ value, label: value ? "Yes" : "No" }));
	const item = schema.type === "array" && isRecord(schema.items) ? schema.items : schema;
	const titled = item.oneOf ?? item.anyOf;
	if (Array.isArray(titled)) {
		const constants = titled.filter(isRecord).filter((one) => "const" in one);
		return constants.map((one) => ({ value: one.const, label: String(one.title ?? one.const) }));
	}
	const labels = Array.isArray(item.enumNames) ? item.enumNames : [];
	return Array.isArray(item.enum) ? item.enum.map((value, at) => ({ value, label: String(labels[at] ?? value) })) : [];
}

function toQuestion({ name, schema, required, choices }: Field, message: string, fault?: string): Question {
	const defaults = [schema.default].flat();
	const options = choices.map(({ value, label }): QuestionOption => ({ label, recommended: defaults.includes(value) }));
	const kind = choices.length === 0 && (schema.format ?? (schema.type !== "string" && schema.type));
	const notes = [kind, schema.default === undefined ? !required && "optional" : `default: ${defaults.join(", ")}`];
	const note = notes.filter(Boolean).join(", ");
	const multiSelect = schema.type === "array" && choices.length > 0;
	return {
		id: name,
		header: String(schema.title ?? name),
		question: `${schema.description ?? schema.title ?? name}${note ? ` (${note})` : ""}`,
		context: fault ? `${fault}\n\n${message}` : message,
		...(options.length > 0 && { options, multiSelect, allowOther: false }),
	};
}

function readValue({ schema, choices }: Field, answer: Answer | undefined): unknown {
	if (answer?.status !== "answered") return schema.default ?? undefined;
	const picked = answer.indices.map((index) => choices[index]?.value);
	if (choices.length > 0) return schema.type === "array" ? picked : picked[0];
	const typed = answer.text ?? "";
	if (schema.type === "array") return typed.split(",").map((item) => item.trim());
	return ["number", "integer"].includes(String(schema.type)) && typed.trim() ? Number(typed) : typed;
}

function faultOf({ schema, required }: Field, value: unknown): string | undefined {
	if (value === undefined) return required ? "This one needs an answer." : undefined;
	const [error] = value === schema.default ? [] : Value.Errors(schema, value);
	return error && `That ${error.message}.`;
}

/** Asks again for what is missing or wrong. Skipping every question that is needed declines. */
async function askForm(message: string, schema: Fields, ask: Ask): Promise<Outcome> {
	const needed = requiredOf(schema);
	const fields = propertiesOf(schema).map(([name, one]): Field => {
		const field = fieldsIn(one);
		return { name, schema: field, required: needed.includes(name), choices: choicesOf(field) };
	});
	if (fields.length === 0) return confirm(message, "Go ahead?", ask, { action: "accept", content: {} });
	if (fields.length > MAX_FIELDS) throw new Error(`A form can have at most ${MAX_FIELDS} fields.`);
	const content = new Map<string, unknown>();
	let open: { field: Field; fault?: string }[] = fields.map((field) => ({ field }));
	while (open.length > 0) {
		const { answers, cancelled } = await ask(open.map(({ field, fault }) => toQuestion(field, message, fault)));
		if (cancelled) return { action: "cancel" };
		open = open.flatMap(({ field }, index) => {
			const value = readValue(field, answers[index]);
			const fault = faultOf(field, value);
			if (!fault && value !== undefined) content.set(field.name, value);
			return fault ? [{ field, fault }] : [];
		});
		if (open.length > 0 && answers.every(({ status }) => status !== "answered")) return { action: "decline" };
	}
	return { action: "accept", content: Object.fromEntries(content) };
}

async function confirm(context: string, question: string, ask: Ask, yes: Outcome): Promise<Outcome> {
	const options = [{ label: "Yes" }, { label: "No" }];
	const { answers, cancelled } = await ask([{ question, context, options, allowOther: false }]);
	if (cancelled) return { action: "cancel" };
	return answers[0]?.indices[0] === 0 ? yes : { action: "decline" };
}

export async function elicit({ mode, message = "", url, requestedSchema }: Fields, ask: Ask): Promise<Outcome> {
	if (mode !== "url") return askForm(String(message), fieldsIn(requestedSchema), ask);
	// The system's opener would also run a file or another program's scheme.
	const page = URL.parse(String(url));
	if (!page || !/^https?:$/.test(page.protocol)) throw new Error("Only an http or https address can be opened.");
	const question = `Open ${safeLine(page.href)} in your browser?`;
	const outcome = await confirm(String(message), question, ask, { action: "accept" });
	if (outcome.action === "accept") openBrowser(page.href);
	return outcome;
}
