/** How well `web_fetch` reads saved pages, through the real Pi CLI, scored against their labels. */
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { startRpc } from "../test/harness/cli.ts";
import { serve } from "../test/harness/http.ts";
import { call } from "../test/harness/model.ts";
import { DATA } from "../test/harness/sandbox.ts";
import { withUs } from "./contenders.ts";
import { inSandbox, type Suite } from "./measure.ts";
import { alone, round } from "./rows.ts";
import { requireData, type Site, savedPage } from "./site.ts";

const SCORER = join(DATA, "score-pages.mjs");
const PAGES_PER_TURN = 12;

/** By page: its Markdown alone, and all that the model is shown, with the header, next calls and outlines. */
type Readings = Record<"markdown" | "whole", Map<string, string>>;

/** Reads each page part after part, as a model would. A page that the tool refuses counts as empty. */
function fetchAll(site: Site, ids: string[]): Promise<Readings> {
	return inSandbox(withUs(site), async (box) => {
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
		return { markdown, whole };
	});
}

const suite: Suite = async (print) => {
	requireData();
	const { loadSet, score } = await import(pathToFileURL(SCORER).href);
	const { labels } = loadSet(join(DATA, "pages"));
	const site = await serve((request, response) => {
		const label = labels.find(({ id }) => request.url === `/${id}`);
		if (!label) return void response.writeHead(404).end();
		response.setHeader("content-type", label.contentType).end(savedPage(label.id));
	});
	const ids = labels.map(({ id }) => id);
	const readings = await fetchAll(site, ids).finally(site.close);
	const [markdown, whole] = [score(labels, readings.markdown).overall, score(labels, readings.whole).overall];

	function row(name: string, key: string, atLeast: number) {
		const [, ours, goal] = alone({ name, unit: "%", ours: whole[key] * 100, goal: { atLeast } });
		print([name, `${ours} (the Markdown alone ${round(markdown[key] * 100)}%)`, goal]);
	}
	row(`Word F1 on ${labels.length} saved pages`, "f1", 90);
	row("Word recall", "recall", 97);
	row("Code blocks fenced and verbatim", "codeFenced", 99);
	row("Table rows", "rows", 99);
};

export default suite;
