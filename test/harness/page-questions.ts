/** Scores a result against a question on a saved page. */

export interface PageQuestion {
	page: string;
	question: string;
	/** Snippets of the page. Any one answers the question. */
	answers: string[];
}

function wordsOf(markdown: string): string {
	const plain = markdown.replace(/\]\([^\s)]*\)/g, " ").replace(/[*`\\]/g, "");
	return (plain.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(" ");
}

/** Whether `result` holds the words of an answer in order, Markdown aside. */
export function answers(result: string, question: PageQuestion): boolean {
	const words = wordsOf(result);
	return question.answers.some((answer) => words.includes(wordsOf(answer)));
}
