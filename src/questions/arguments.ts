/** What models really send to `ask_user_question`, made into the declared call. Pi then checks it against the schema. */
import {
	type Fields,
	isFiller,
	looseList,
	looseObject,
	mergeAliases,
	unquoteJson,
	withoutFillers,
} from "../core/args.ts";
import type { Question } from "../core/contracts.ts";
import { advisedError, rewordError } from "../core/errors.ts";
import { type AskCall, QuestionSchema } from "./schema.ts";

const ALIASES = {
	context: ["description"],
	options: ["choices"],
	multiSelect: ["multiple", "multi", "multi_select"],
	allowOther: ["custom", "allow_other"],
};
/** The fields whose `0` or `false` asks for something, unless the model fills in every field. */
const MEANT_WHEN_BLANK = ["minSelect", "recommended", "allowOther", ...ALIASES.allowOther];
const RECOMMENDED_SUFFIX = /\(recommended\)\s*$/i;

export function prepareArguments(raw: unknown): AskCall {
	const args = Array.isArray(unquoteJson(raw)) ? { questions: raw } : looseObject(raw);
	const hasList = !isFiller(args.questions);
	if (hasList && !isFiller(args.question)) throw advisedError('"question" is beside "questions".', "Send it inside.");
	const questions = hasList || args.question === undefined ? listOf(args.questions, "questions") : [args];
	return { questions: eachQuestion(questions, regularQuestion) } as AskCall;
}

/** A checked call's questions, in the form that other features also ask in. */
export function toQuestions({ questions }: AskCall): Question[] {
	return questions.map(({ noOther, ...question }) => ({ ...question, allowOther: !noOther }));
}

/** Maps over questions, and says in an error which one is at fault. */
export function eachQuestion<From, To>(questions: From[], convert: (question: From) => To): To[] {
	return questions.map((question, index) => {
		try {
			return convert(question);
		} catch (error) {
			throw rewordError(error, (text) => `Question ${index + 1}: ${text}`);
		}
	});
}

function listOf(value: unknown, name: string): unknown[] {
	const parsed = unquoteJson(value);
	// Taken as one item, a broken list would reach the user as a garbled question or option.
	if (typeof parsed === "string" && (name === "options" || /^\s*[[{]/.test(parsed))) {
		throw advisedError(`"${name}" is a string that is not valid JSON.`, "Send an array.");
	}
	return looseList(parsed) ?? [];
}

/** Whether the question comes from a model that fills in every field. No other would allow at most 0 choices. */
function isPadded(fields: Fields): boolean {
	const declared = Object.keys(QuestionSchema.properties);
	return fields.maxSelect === 0 || declared.every((name) => name in fields);
}

function regularQuestion(raw: unknown): Fields {
	const sent = typeof unquoteJson(raw) === "string" ? { question: raw } : looseObject(raw, "A question");
	const keep = isPadded(sent) ? [] : MEANT_WHEN_BLANK.filter((name) => sent[name] !== "");
	// Each option is judged by itself, as `0` can be a label.
	if (Array.isArray(sent.options) && sent.options.length > 0) keep.push("options");
	const { freeText, recommended, allowOther, ...question } = mergeAliases(withoutFillers(sent, { keep }), ALIASES);
	if (allowOther === true && question.noOther) {
		throw advisedError('"allowOther" and "noOther" disagree.', 'Send only "noOther".');
	}
	if (allowOther === false || allowOther === "false") question.noOther = true;
	const options = listOf(question.options, "options").flatMap(regularOption);
	if (freeText === true && options.length > 0 && question.noOther) {
		throw advisedError('"freeText" and "noOther" disagree.', 'Send only "noOther".');
	}
	if (recommended || recommended === 0) recommend(options, recommended);
	return { ...question, question: sent.question, options };
}

/** No option for an object that holds only fillers. */
function regularOption(raw: unknown): Fields[] {
	// A bare string is a label even when it reads as JSON, as `{}` does.
	const sent = typeof raw === "object" ? looseObject(raw, "An option") : { label: String(raw) };
	// Both are declared as text, so a `0` or `false` in them was meant.
	const keep = ["label", "value"].filter((name) => sent[name] === 0 || sent[name] === false);
	const option = withoutFillers(sent, { keep });
	if (typeof raw === "object" && Object.keys(option).length === 0) return [];
	const { label } = sent;
	if (typeof label !== "string" || !RECOMMENDED_SUFFIX.test(label)) return [{ ...option, label }];
	return [{ ...option, label: withoutSuffix(label), recommended: true }];
}

/** Applies a question's own `recommended`: an index, a label, a value, or a list of them. */
function recommend(options: Fields[], recommended: unknown): void {
	for (const pointer of looseList(recommended) ?? []) {
		const option = optionAt(options, pointer);
		const shown = `"recommended": ${JSON.stringify(pointer)}`;
		if (!option) throw advisedError(`${shown} is none of the ${options.length} options.`, "Indices count from 0.");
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
