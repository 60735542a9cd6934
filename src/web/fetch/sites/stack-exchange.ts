/** Stack Overflow and its sister sites: a question with its answers, best first. */
import { htmlToMarkdown } from "../../extract/html.ts";
import { htmlText } from "../../html-text.ts";
import { formatWait } from "../../http/errors.ts";
import type { Downloader } from "../download.ts";
import type { Page } from "../page.ts";
import { joinFacts, jsonOf, type PageSection, pageOf } from "./reader.ts";

interface Post {
	question_id: number;
	answer_id?: number;
	title?: string;
	body: string;
	score: number;
	creation_date: number;
	is_accepted?: boolean;
	answer_count?: number;
	tags?: string[];
	owner?: { display_name?: string };
}

interface ApiAnswer {
	items?: Post[];
	backoff?: number;
	error_message?: string;
}

/** The API bans an address that asks again before its `backoff` is over, whichever session asks. */
let quietUntil = 0;

async function api(path: string, { host }: URL, downloader: Downloader): Promise<Post[]> {
	if (Date.now() < quietUntil) throw new Error(`It asked for a pause of ${formatWait(quietUntil - Date.now())}.`);
	const site = host.replace(/^www\./, "");
	const url = new URL(`https://api.stackexchange.com/2.3/${path}?site=${site}&filter=withbody&sort=votes&pagesize=100`);
	const download = await downloader.get(url, { accept: "application/json" });
	const { items, backoff, error_message } = jsonOf<ApiAnswer>(download);
	if (backoff) quietUntil = Date.now() + backoff * 1000;
	if (!items) throw new Error(`HTTP ${download.status}: ${String(error_message).slice(0, 200)}.`);
	return items;
}

export async function readStackExchange(url: URL, downloader: Downloader): Promise<Page | undefined> {
	const [, kind, id, linked] = /^\/(questions|q|a|answers)\/(\d+)(?:\/[^/]+\/(\d+))?(?:\/|$)/.exec(url.pathname) ?? [];
	if (!kind) return undefined;
	const isAnswer = kind.startsWith("a");
	const questionId = isAnswer ? (await api(`answers/${id}`, url, downloader))[0]?.question_id : id;
	if (!questionId) throw new Error("It has no such answer.");
	const [[question], answers] = await Promise.all([
		api(`questions/${questionId}`, url, downloader),
		api(`questions/${questionId}/answers`, url, downloader),
	]);
	if (!question) throw new Error("It has no such question.");

	async function section(heading: string, post: Post): Promise<PageSection> {
		const { markdown } = await htmlToMarkdown(post.body, url.href, { whole: true, signal: downloader.signal });
		const date = new Date(post.creation_date * 1000).toISOString().slice(0, 10);
		const facts = joinFacts(`score ${post.score}`, htmlText(post.owner?.display_name), date, post.tags?.join(", "));
		return { text: `${heading} · ${facts}\n\n${markdown}`, anchor: post.answer_id?.toString() };
	}

	const linkedId = Number(isAnswer ? id : linked);
	function rank({ answer_id, is_accepted }: Post): number {
		if (answer_id === linkedId) return 2;
		return is_accepted ? 1 : 0;
	}

	const title = htmlText(question.title);
	const sections = [{ text: `# ${title}` }, await section("## Question", question)];
	for (const answer of answers.sort((a, b) => rank(b) - rank(a))) {
		sections.push(await section(answer.is_accepted ? "## Accepted answer" : "## Answer", answer));
	}
	const count = `${answers.length} of ${question.answer_count ?? answers.length} answers`;
	return pageOf(url, title, sections, `Read through Stack Exchange's API: ${count}, without comments.`);
}
