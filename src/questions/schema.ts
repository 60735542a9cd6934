/** The `ask_user_question` tool as Pi and the model see it. */
import { type Static, Type } from "typebox";

/** The type of the message that carries answers whose tool call has already ended. */
export const LATE_ANSWERS = "essentials-answers";

const OptionSchema = Type.Object({
	label: Type.String(),
	description: Type.Optional(Type.String()),
	preview: Type.Optional(Type.String()),
	value: Type.Optional(Type.String()),
	recommended: Type.Optional(Type.Boolean()),
});

export const QuestionSchema = Type.Object({
	question: Type.String(),
	id: Type.Optional(Type.String()),
	header: Type.Optional(Type.String()),
	context: Type.Optional(Type.String()),
	options: Type.Optional(Type.Array(OptionSchema)),
	multiSelect: Type.Optional(Type.Boolean()),
	minSelect: Type.Optional(Type.Integer()),
	maxSelect: Type.Optional(Type.Integer()),
	// Not `allowOther`: a model that fills every field with `false` would take Other away.
	noOther: Type.Optional(Type.Boolean()),
});

export const DECLARATION = {
	name: "ask_user_question",
	description:
		"Ask the user to decide. Up to 50 options (Other is added), or none for free text. " +
		"header: short. context, preview: Markdown.",
	parameters: Type.Object({ questions: Type.Array(QuestionSchema) }),
};

export type AskCall = Static<typeof DECLARATION.parameters>;

const NoteSchema = Type.Object({
	index: Type.Optional(Type.Integer()),
	label: Type.Optional(Type.String()),
	text: Type.String(),
});

const AnswerSchema = Type.Object({
	id: Type.String(),
	status: Type.Enum(["answered", "skipped", "unanswered"], { type: "string" }),
	indices: Type.Array(Type.Integer()),
	labels: Type.Array(Type.String()),
	values: Type.Array(Type.String()),
	text: Type.Optional(Type.String()),
	notes: Type.Optional(Type.Array(NoteSchema)),
});

export const AskOutput = Type.Object({
	answers: Type.Array(AnswerSchema),
	note: Type.Optional(Type.String()),
	cancelled: Type.Boolean(),
});
