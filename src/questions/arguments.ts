/** The tool's declaration, and the other spellings of its arguments that models send. */
import type { Static } from "typebox";
import { type Fields, looseList, looseObject, mergeAliases, unquoteJson } from "../core/args.ts";
import { errorMessage } from "../core/text.ts";

/** The type of the message that carries answers whose tool call has already ended. */
export const LATE_ANSWERS = "essentials-answers";

const text = { type: "string" } as const;
const texts = { type: "array", items: text };
const flag = { type: "boolean" } as const;
const count = { type: "integer" } as const;

const OPTION = {
	type: "object",
	required: ["label"],
	properties: { label: text, description: text, preview: text, value: text, recommended: flag },
} as const;

const QUESTION = {
	type: "object",
	required: ["question"],
	properties: {
		question: text,
		id: text,
		header: text,
		context: text,
		options: { type: "array", items: OPTION },
		multiSelect: flag,
		minSelect: count,
		maxSelect: count,
		allowOther: flag,
	},
} as const;

export const DECLARATION = {
	name: "ask_user_question",
	description:
		"Ask the user for decisions you cannot look up; batch related questions. Give 2-4 options (Other is added), " +
		"or none for a typed answer. header: short tab name. context, preview: Markdown.",
	parameters: {
		type: "object",
		required: ["questions"],
		properties: { questions: { type: "array", items: QUESTION } },
	},
} as const;

const NOTE = { type: "object", required: ["text"], properties: { index: count, label: text, text } };

const ANSWER = {
	type: "object",
	required: ["id", "status", "indices", "labels", "values"],
	properties: {
		id: text,
		status: { enum: ["answered", "skipped", "unanswered"] },
		indices: { type: "array", items: count },
		labels: texts,
		values: texts,
		text,
		notes: { type: "array", items: NOTE },
	},
};

export const OUTPUT_SCHEMA = {
	type: "object",
	required: ["answers", "cancelled"],
	properties: { answers: { type: "array", items: ANSWER }, note: text, cancelled: flag },
};

export type Arguments = Static<typeof DECLARATION.parameters>;

const ALIASES = {
	context: ["description"],
	options: ["choices"],
	multiSelect: ["multiple", "multi", "multi_select"],
	allowOther: ["custom", "allow_other"],
};
const RECOMMENDED_SUFFIX = /\(recommended\)\s*$/i;

/** Regular spellings only; Pi checks the types next. */
export function prepareArguments(raw: unknown): Arguments {
	const args = Array.isArray(unquoteJson(raw)) ? { questions: raw } : looseObject(raw);
	if (args.question !== undefined && args.questions !== undefined) {
		throw new Error('Send "question" inside "questions", not beside it.');
	}
	const questions = args.question === undefined ? listOf(args.questions, "questions") : [args];
	return { questions: eachQuestion(questions, regularQuestion) } as Arguments;
}

/** Maps over questions, and says in an error which one is at fault. */
export function eachQuestion<From, To>(questions: From[], convert: (question: From) => To): To[] {
	return questions.map((question, index) => {
		try {
			return convert(question);
		} catch (error) {
			throw new Error(`Question ${index + 1}: ${errorMessage(error)}`, { cause: error });
		}
	});
}

function listOf(value: unknown, name: string): unknown[] {
	const parsed = unquoteJson(value);
	// Taken as one item, a broken list would reach the user as a garbled question or option.
	if (typeof parsed === "string" && (name === "options" || /^\s*[[{]/.test(parsed))) {
		throw new Error(`"${name}" is a string that is not valid JSON. Send an array.`);
	}
	return looseList(parsed) ?? [];
}

function regularQuestion(raw: unknown): Fields {
	const fields = typeof unquoteJson(raw) === "string" ? { question: raw } : looseObject(raw, "A question");
	const { freeText, recommended, ...question } = mergeAliases(fields, ALIASES);
	const options = listOf(question.options, "options").map(regularOption);
	if (freeText === true && options.length > 0 && question.allowOther === false) {
		throw new Error('"freeText" and "allowOther" disagree. Send only "allowOther".');
	}
	if (recommended || recommended === 0) recommend(options, recommended);
	return { ...question, options };
}

function regularOption(raw: unknown): Fields {
	// A bare string is a label even when it reads as JSON, as `{}` does.
	const option = typeof raw === "object" ? looseObject(raw, "An option") : { label: String(raw) };
	// Some models fill in every field, with "" for those that they do not use.
	if (option.value === "") delete option.value;
	const { label } = option;
	if (typeof label !== "string" || !RECOMMENDED_SUFFIX.test(label)) return option;
	if (option.recommended === false) throw new Error(`"${label}" has "recommended": false. Send only "recommended".`);
	return { ...option, label: withoutSuffix(label), recommended: true };
}

/** Applies a question's own `recommended`: an index, a label, a value, or a list of them. */
function recommend(options: Fields[], recommended: unknown): void {
	for (const pointer of looseList(recommended) ?? []) {
		const option = optionAt(options, pointer);
		const shown = `"recommended": ${JSON.stringify(pointer)}`;
		if (!option) throw new Error(`${shown} is none of the ${options.length} options. Indices count from 0.`);
		if (option.recommended === false) throw new Error(`${shown} names an option that has "recommended": false.`);
		option.recommended = true;
	}
}

/** A string is a name before it is an index: among "1", "2" and "4", "2" is the second. */
function optionAt(options: Fields[], pointer: unknown): Fields | undefined {
	if (typeof pointer === "number") return options[pointer];
	if (typeof pointer !== "string") return undefined;
	const name = withoutSuffix(pointer);
	const named = options.find(({ label }) => label === name) ?? options.find(({ value }) => value === name);
	return named ?? (/^\d+$/.test(name) ? options[Number(name)] : undefined);
}

function withoutSuffix(label: string): string {
	return label.replace(RECOMMENDED_SUFFIX, "").trimEnd();
}
