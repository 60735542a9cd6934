/** Questions checked, and made ready to show: defaults filled in and every text safe to draw. */
import type { Question, QuestionOption } from "../core/contracts.ts";
import { advisedError } from "../core/errors.ts";
import { plural, safeLine, safeText, shorten } from "../core/text.ts";
import { eachQuestion } from "./arguments.ts";

const MAX_QUESTIONS = 20;
const MAX_OPTIONS = 50;
const NAME_CHARS = 60;

/** "Other", "Other (please specify)" and the like, but not "Other database". */
const OTHER_LABEL =
	/^(other|something else|type your own( answer)?)\W*((please )?(specify|describe)|type your own( answer)?)?\W*$/i;

export interface FormOption {
	/** Its place among the options as they were sent. */
	index: number;
	label: string;
	value: string;
	description: string;
	preview: string;
	recommended: boolean;
}

export interface FormItem {
	id: string;
	/** What the result calls it: its id, else its header, else its start. No two in a form are alike. */
	name: string;
	/** Blank when it has neither header nor id. */
	header: string;
	question: string;
	context: string;
	choices: FormOption[];
	/** The lines of its longest preview, so that the form keeps its height as the cursor moves. */
	previewRows: number;
	multi: boolean;
	/** Bounds on the number of choices. Typed text counts as one. */
	min: number;
	max: number;
	/** Whether an answer can be typed. Always so without choices. */
	other: boolean;
	/** The asker's own "Other", which the built-in row stands for. */
	merged?: FormOption;
}

/** Throws what a model must correct before the user sees its questions. */
export function checkQuestions(questions: Question[]): void {
	if (questions.length === 0) {
		throw advisedError("There is no question.", 'Send at least one question: {"questions":[{"question":"…"}]}.');
	}
	if (questions.length > MAX_QUESTIONS) {
		throw advisedError(
			`A form holds at most ${MAX_QUESTIONS} questions, not ${questions.length}.`,
			"Ask the rest later.",
		);
	}
	const ids = new Set<string>();
	eachQuestion(questions, (question) => {
		if (question.id && ids.has(question.id)) {
			throw advisedError(`The id "${question.id}" is taken.`, "Give each its own.");
		}
		if (question.id) ids.add(question.id);
		checkContent(question);
		checkBounds(question);
	});
}

function checkContent({ question, options = [], multiSelect }: Question): void {
	if (!safeLine(question)) throw advisedError('"question" is blank.', "Write what to ask.");
	if (options.length > MAX_OPTIONS) {
		throw advisedError(`It can have at most ${MAX_OPTIONS} options, not ${options.length}.`, "Keep the likeliest.");
	}
	const blank = options.findIndex(({ label }) => !safeLine(label));
	if (blank >= 0) throw advisedError(`Option ${blank + 1} has a blank "label".`, "Name it.");
	if (!multiSelect && options.filter(({ recommended }) => recommended).length > 1) {
		throw advisedError(
			"Several options are recommended, but one can be chosen.",
			'Recommend one, or set "multiSelect".',
		);
	}
}

function checkBounds(question: Question): void {
	const { multiSelect, minSelect = 0, maxSelect } = question;
	const { choices, other } = splitOptions(question);
	const most = multiSelect ? choices.length + Number(other) : 1;
	const cure = multiSelect
		? `It has ${plural(most, "choice")}${other ? ", with Other" : ""}.`
		: 'For more, set "multiSelect".';
	if (minSelect < 0 || minSelect > most) throw advisedError(`"minSelect" must be from 0 to ${most}.`, cure);
	if (maxSelect === undefined) return;
	if (maxSelect < 1 || maxSelect > most) throw advisedError(`"maxSelect" must be from 1 to ${most}.`, cure);
	if (minSelect > maxSelect) {
		throw advisedError(`"minSelect" ${minSelect} is above "maxSelect" ${maxSelect}.`, "Lower it.");
	}
}

export function toItems(questions: Question[]): FormItem[] {
	const given = new Set(questions.map(({ id }) => id));
	const names = resultNames(questions);
	return questions.map((question, index) => {
		let spareId = `q${index + 1}`;
		while (given.has(spareId)) spareId += "_";
		const options = splitOptions(question);
		const multi = Boolean(question.multiSelect) && options.choices.length > 0;
		const previews = options.choices.map(({ preview }) => preview).filter(Boolean);
		return {
			...options,
			previewRows: Math.max(0, ...previews.map((preview) => preview.split("\n").length)),
			id: question.id || spareId,
			name: names[index] ?? spareId,
			header: safeLine(question.header || question.id || ""),
			question: safeText(question.question).trim(),
			context: safeText(question.context ?? "").trimEnd(),
			multi,
			min: multi ? (question.minSelect ?? 1) : Math.min(1, options.choices.length),
			max: multi ? (question.maxSelect ?? Infinity) : 1,
		};
	});
}

function resultNames(questions: Question[]): string[] {
	const starts = questions.map(({ question }) => JSON.stringify(summary(question, NAME_CHARS)));
	const short = questions.map(({ id, header }, index) => safeLine(id || header || "") || starts[index]);
	return short.map((name = "", index) => {
		const isShared = short.indexOf(name) !== short.lastIndexOf(name);
		return isShared ? `${name} (question ${index + 1})` : name;
	});
}

function splitOptions({ options = [], allowOther = true }: Question): Pick<FormItem, "choices" | "other" | "merged"> {
	const all = options.map(toChoice);
	const merged = allowOther ? all.find(({ label }) => label.length < 50 && OTHER_LABEL.test(label)) : undefined;
	return { choices: all.filter((choice) => choice !== merged), other: allowOther || all.length === 0, merged };
}

function toChoice(option: QuestionOption, index: number): FormOption {
	return {
		index,
		label: safeLine(option.label) || "(blank)",
		value: option.value ?? option.label,
		description: safeText(option.description ?? "").trim(),
		preview: safeText(option.preview ?? "").trimEnd(),
		recommended: Boolean(option.recommended),
	};
}

/** The start of a question, on one line. */
export function summary(question: string, length = 300): string {
	return shorten(safeLine(question), length);
}

/** How many may be chosen, in words: `any`, `2`, `up to 3`, `2 or more`, `2 to 3`. */
export function describeBounds({ min, max }: FormItem): string {
	if (min === max) return String(min);
	if (max === Infinity) return min > 1 ? `${min} or more` : "any";
	return min > 1 ? `${min} to ${max}` : `up to ${max}`;
}
