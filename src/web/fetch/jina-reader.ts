/** Reads a page through r.jina.ai, which runs its scripts. */
import { fieldsIn, unquoteJson } from "../../core/args.ts";
import type { WebCall } from "../call.ts";
import { credentialOf } from "../search/chain.ts";
import { bodyText } from "./convert.ts";
import type { Downloader } from "./download.ts";
import { markdownPage, type Page } from "./page.ts";
import { statusError } from "./status.ts";

export async function readThroughJina(url: URL, downloader: Downloader, config: WebCall["config"]): Promise<Page> {
	const key = credentialOf("jina", config.search);
	// Without DNT it keeps the URL and the page for a week.
	const headers = { accept: "application/json", dnt: "1", ...(key && { authorization: `Bearer ${key}` }) };
	const download = await downloader.get(new URL(`https://r.jina.ai/${url.origin}${url.pathname}`), headers);
	if (download.status !== 200) throw statusError(download);
	const { title, content, warning } = fieldsIn(fieldsIn(unquoteJson(bodyText(download))).data);
	// It reports the target's own error, or a challenge, as a success with a warning.
	if (/returned error|captcha/i.test(String(warning))) throw new Error(String(warning).slice(0, 200));
	if (typeof content !== "string" || !content.trim()) throw new Error("It returned no text.");
	const note = "Read through r.jina.ai, as the page itself is a JavaScript shell or bot wall.";
	return markdownPage(url, typeof title === "string" ? title : "", content, note);
}
