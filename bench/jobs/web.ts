/**
 * Questions on saved pages. On both sides the model stops as soon as a result holds the answer. Its first call knows only
 * the question; after a miss it knows the right page and the answer's words.
 */
import { call } from "../../test/harness/model.ts";
import { answers, type PageQuestion } from "../../test/harness/page-questions.ts";
import type { SandboxOptions } from "../../test/harness/sandbox.ts";
import { PEER_NAMES, withPeers, withUs } from "../contenders.ts";
import { inSandbox } from "../measure.ts";
import { pageQuestions, type Site, withSite } from "../site.ts";
import { meansOf, type Path, playEach } from "./cost.ts";

interface Question extends PageQuestion {
	url: string;
	/** Words of the answer, without the signs that each side's Markdown writes in its own way. */
	phrase: string;
}

function questionsOn(site: Site, set: PageQuestion[]): Question[] {
	return set.map((question) => {
		const runs = question.answers.flatMap((answer) => answer.match(/[\p{L}\p{N}][\p{L}\p{N} ]*/gu));
		const [longest] = runs.sort((a, b) => b.length - a.length);
		return { ...question, url: `${site.url}/saved/${question.page}`, phrase: longest.trim() };
	});
}

const idIn = (result: string) => /responseId\W+(\w+)/.exec(result)?.[1];

function* ourFind(question: Question): Path {
	const { url, phrase } = question;
	if (answers(yield call("web_fetch", { url, find: question.question }), question)) return true;
	return answers(yield call("web_fetch", { url, find: phrase }), question);
}

function* ourSearch(question: Question): Path {
	if (answers(yield call("web_search", { query: question.question, read: true }), question)) return true;
	return answers(yield call("web_fetch", { url: question.url, find: question.phrase }), question);
}

/** Its `mode: "answer"` is left out: that takes three requests, and one of them holds the page. */
function* peerFetch(question: Question): Path {
	const page = yield call("fetch_content", { url: question.url });
	if (answers(page, question)) return true;
	const findText = question.phrase;
	return answers(yield call("get_search_content", { responseId: idIn(page), urlIndex: 0, findText }), question);
}

function* peerSearch(question: Question): Path {
	yield call("web_search", { query: question.question });
	return yield* peerFetch(question);
}

/** The peer's one call that searches, fetches and picks passages. */
function* peerSourceCheck(question: Question): Path {
	if (answers(yield call("source_check", { claim: question.question, fetchContent: true }), question)) return true;
	return yield* peerFetch(question);
}

const ask = (options: SandboxOptions, questions: Question[], promptFor, pathFor: (question: Question) => Path) =>
	inSandbox(options, (box) => playEach(box, questions, promptFor, pathFor));

/** Our ranking was tuned on this set, but only its pages are long. */
export const factFromManual = () =>
	withSite(async (site) => {
		const questions = questionsOn(site, pageQuestions().tuned);
		const prompt = ({ question, url }: Question) => `${question} See ${url}`;
		const ours = await ask(withUs(site), questions, prompt, ourFind);
		const peers = await ask(withPeers(PEER_NAMES, site), questions, prompt, peerFetch);
		return meansOf("A fact from a long manual", ours, peers);
	});

export const answerFromSearch = () =>
	withSite(async (site) => {
		// The peer takes seconds for five pages.
		const everyThird = pageQuestions().heldOut.filter((_, index) => index % 3 === 0);
		const questions = questionsOn(site, everyThird);
		const prompt = ({ question }: Question) => question;
		const ours = await ask(withUs(site), questions, prompt, ourSearch);
		const searched = await ask(withPeers(PEER_NAMES, site), questions, prompt, peerSearch);
		const checked = await ask(withPeers(PEER_NAMES, site), questions, prompt, peerSourceCheck);
		return meansOf("A question answered from a search", ours, searched, checked);
	});
