/**
 * How often one call holds the answer to a question, and at what size and time, through the real Pi CLI. The questions
 * are model-labelled. Those in `held-out-questions.json` were written after the ranking, on other pages.
 */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { startRpc } from "../test/harness/cli.ts";
import { serve } from "../test/harness/http.ts";
import { answers, type PageQuestion } from "../test/harness/page-questions.ts";
import { DATA } from "../test/harness/sandbox.ts";
import { inSandbox, median, type Suite, timeCall } from "./measure.ts";

const QUESTIONS = join(DATA, "page-questions.json");
const HITS = 5;

const readJson = (path: string): PageQuestion[] => JSON.parse(readFileSync(path, "utf8"));

/** Serves the saved pages, and a search whose second hit has the answer. The other hits are on other topics. */
async function startSite(questions: PageQuestion[]) {
	const pages = [...new Set(questions.map(({ page }) => page))];
	const site = await serve((request, response) => {
		const { pathname, searchParams } = new URL(request.url ?? "", site.url);
		if (pathname === "/headings.md") return void response.end("# a\n".repeat(750_000));
		if (pathname === "/search") {
			const right = questions.find(({ question }) => question === searchParams.get("q"))?.page;
			const hits = pages.filter((page) => page !== right).slice(1 - HITS);
			const results = hits.toSpliced(1, 0, right ?? "").map((page) => ({ url: `${site.url}/${page}` }));
			return void response.end(JSON.stringify({ results }));
		}
		const page = gunzipSync(readFileSync(join(DATA, "pages/pages", `${pathname}.html.gz`))).toString("latin1");
		// A meta refresh could lead away from loopback.
		response.setHeader("content-type", "text/html").end(page.replace(/(http-equiv=.?)refresh/gi, "$1"), "latin1");
	});
	return site;
}

const suite: Suite = async (report) => {
	if (!existsSync(QUESTIONS)) return console.log(`\nSkipped: no ${QUESTIONS}. PI_ESSENTIALS_DATA names its folder.`);
	const tuned = readJson(QUESTIONS);
	const heldOut = readJson(join(import.meta.dirname, "held-out-questions.json"));
	const site = await startSite(tuned);
	const web = { allowedHosts: [site.host], search: { searxngUrl: site.url } };

	await inSandbox({ only: ["web"], config: { web } }, async (box) => {
		const rpc = startRpc(box);
		const time = (tool: string, args: object) => timeCall(box, rpc, tool, args);
		const urlOf = ({ page }: PageQuestion) => `${site.url}/${page}`;

		async function score(name: string, questions: PageQuestion[], callFor, goals: { share?: number; size?: number }) {
			let answered = 0;
			let characters = 0;
			for (const question of questions) {
				// Pi sends the whole conversation at every turn.
				await rpc.send({ type: "new_session" });
				const { result } = await callFor(question);
				answered += Number(answers(result.text, question));
				characters += result.text.length;
			}
			const { length } = questions;
			const atLeast = goals.share ? { atLeast: goals.share } : undefined;
			const atMost = goals.size ? { atMost: goals.size } : undefined;
			report({ name: `${name}: of ${length}, answered`, unit: "%", ours: (answered / length) * 100, goal: atLeast });
			report({ name: `${name}: mean size`, unit: "chars", ours: characters / length, goal: atMost });
		}

		const find = (question: PageQuestion) => time("web_fetch", { url: urlOf(question), find: question.question });
		await score("A page's first part", tuned, (question) => time("web_fetch", { url: urlOf(question) }), {});
		await score("`find`", tuned, find, { share: 75, size: 7000 });
		await score("`find`, held out", heldOut, find, { share: 85, size: 7000 });
		const read = ({ question }: PageQuestion) => time("web_search", { query: question, read: true });
		await score("`read: true`, the right page second of five", tuned, read, { size: 10_500 });

		const loads: number[] = [];
		const finds: number[] = [];
		for (const question of tuned) {
			await rpc.send({ type: "new_session" });
			const { ms, result } = await time("web_fetch", { url: urlOf(question), limit: 100 });
			loads.push(ms);
			finds.push((await time("web_fetch", { cacheId: result.structuredContent.cacheId, find: question.question })).ms);
		}
		const versus = { name: "reading the page", value: median(loads) };
		report({ name: "`find` with a question", unit: "ms", ours: median(finds), versus, goal: { ratio: 1 } });
		report({
			name: "3 MB of headings",
			unit: "ms",
			ours: (await time("web_fetch", { url: `${site.url}/headings.md` })).ms,
		});
	}).finally(site.close);
};

export default suite;
