/** A file on gitlab.com, or on a GitLab of someone's own, whose page is only a frame that scripts fill. */
import type { Downloader } from "../download.ts";
import type { Page } from "../page.ts";
import { statusError } from "../status.ts";
import { filePage } from "./reader.ts";

export async function readGitLabFile(url: URL, downloader: Downloader): Promise<Page> {
	const raw = new URL(url);
	raw.pathname = url.pathname.replace("/-/blob/", "/-/raw/");
	const download = await downloader.get(raw, { accept: "*/*" });
	if (download.status !== 200) throw statusError(download);
	// GitLab sends even an HTML file as plain text.
	if (download.headers["content-type"]?.startsWith("text/html")) {
		throw new Error("It sent a web page in place of the file: the project may be private, or the path a folder.");
	}
	return filePage(download, downloader.signal);
}
