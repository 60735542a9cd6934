/** Sites that are read better through their API than through their pages. */
import type { ConvertedPage } from "../convert.ts";
import { readDiscourse } from "./discourse.ts";
import { isLfsPointer, RAW_HOST, readGitHub, readLfsFile } from "./github.ts";
import { readGitLabFile } from "./gitlab.ts";
import { readNpm } from "./npm.ts";
import type { SiteReader } from "./reader.ts";
import { readStackExchange } from "./stack-exchange.ts";

const STACK_EXCHANGE =
	/(^|\.)((stackoverflow|stackexchange|superuser|serverfault|askubuntu|stackapps)\.com|mathoverflow\.net)$/;

/** The reader that a URL calls for. */
export function readerForUrl({ host, pathname, username, password }: URL): SiteReader | undefined {
	// Credentials are meant for the site itself.
	if (username || password) return undefined;
	if (/^(www\.)?github\.com$/.test(host)) return { name: "GitHub's API", read: readGitHub };
	if (STACK_EXCHANGE.test(host)) return { name: "Stack Exchange's API", read: readStackExchange };
	if (/^(www\.)?npmjs\.(com|org)$/.test(host)) return { name: "npm view", read: readNpm };
	if (pathname.includes("/-/blob/")) return { name: "GitLab's raw file", read: readGitLabFile };
	return undefined;
}

/** The reader that a page calls for, where its URL did not tell. */
export function readerForPage({ url, text, generator }: ConvertedPage): SiteReader | undefined {
	if (generator?.startsWith("Discourse")) return { name: "Discourse's API", read: readDiscourse };
	if (url.startsWith(`${RAW_HOST}/`) && isLfsPointer(text)) return { name: "Git LFS", read: readLfsFile };
	return undefined;
}
