/** How well `web_fetch` reads saved pages, through the real Pi CLI, scored against their labels. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { startRpc } from "../test/harness/cli.ts";
import { serve } from "../test/harness/http.ts";
import { call } from "../test/harness/model.ts";
import { DATA } from "../test/harness/sandbox.ts";
import { inSandbox, type Suite } from "./measure.ts";

const SCORER = join(DATA, "score-pages.mjs");
const PAGES_PER_TURN = 12;

/** By page: its Markdown alone, and all that the model is shown, with the header, next calls and outlines. */
type Readings = Record<"Markdown" | "whole result", Map<string, string>>;

/** Reads each page part after part, as a model would. A page that the tool refuses counts as empty. */
function fetchAll(site: { url: string; host: string }, ids: string[]): Promise<Readings> {
	return inSandbox({ only: ["web"], config: { web: { allowedHosts: [site.host] } } }, async (box) => {
		const rpc = startRpc(box);
		const markdown = new Map<string, string>();
		const whole = new Map<string, string>();
		const waiting: object[] = ids.map((id) => ({ url: `${site.url}/${id}` }));
		while (waiting.length > 0) {
			box.model.play([waiting.splice(0, PAGES_PER_TURN).map((args) => call("web_fetch", args))]);
			for (const result of await rpc.prompt()) {
				if (result.isError) {
					console.error(result.text.split("\n")[0]);
					continue;
				}
				const { url, content, nextOffset } = result.structuredContent;
				const id = new URL(url).pathname.slice(1);
				markdown.set(id, (markdown.get(id) ?? "") + content);
				whole.set(id, `${whole.get(id) ?? ""}${result.text}\n\n`);
				if (nextOffset) waiting.unshift({ url, offset: nextOffset });
			}
			// Pi sends the whole conversation at every turn.
			await rpc.send({ type: "new_session" });
		}
		return { Markdown: markdown, "whole result": whole };
	});
}

const suite: Suite = async (report) => {
	if (!existsSync(SCORER))
		return console.log(`\nSkipped: no saved pages in ${DATA}. PI_ESSENTIALS_DATA names the folder.`);
	const { loadSet, score } = await import(pathToFileURL(SCORER).href);
	const { labels, readPage } = loadSet(join(DATA, "pages"));
	const site = await serve((request, response) => {
		const label = labels.find(({ id }) => request.url === `/${id}`);
		if (!label) return void response.writeHead(404).end();
		// A meta refresh could lead away from loopback.
		const page = readPage(label.id)
			.toString("latin1")
			.replace(/(http-equiv=.?)refresh/gi, "$1");
		response.setHeader("content-type", label.contentType).end(page, "latin1");
	});
	const readings = await fetchAll(
		site,
		labels.map(({ id }) => id),
	).finally(site.close);

	for (const [scored, texts] of Object.entries(readings)) {
		const { overall, byType } = score(labels, texts);
		const rows: [name: string, share: number, atLeast?: number][] = [
			["Code blocks fenced and verbatim", overall.codeFenced, 0.99],
			["Table rows", overall.rows, 0.99],
			["Headings", overall.headings],
			[`Word F1, ${labels.length} pages`, overall.f1, 0.9],
			["Word recall", overall.recall, 0.97],
			["Word F1, articles", byType.article.f1, 0.95],
			["Word F1, forums", byType.forum.f1, 0.8],
			["Word F1, documentation", byType.documentation.f1],
		];
		for (const [name, share, atLeast] of rows) {
			const goal = atLeast ? { atLeast: atLeast * 100 } : undefined;
			report({ name: `${name} (${scored})`, unit: "%", ours: share * 100, goal });
		}
	}
};

export default suite;
