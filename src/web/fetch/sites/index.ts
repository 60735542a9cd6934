/** Sites that are read better through their API than through their pages. */
import { readGitHub } from "./github.ts";
import { readNpm } from "./npm.ts";
import type { SiteReader } from "./reader.ts";
import { readStackExchange } from "./stack-exchange.ts";

const STACK_EXCHANGE =
	/(^|\.)((stackoverflow|stackexchange|superuser|serverfault|askubuntu|stackapps)\.com|mathoverflow\.net)$/;

/** The reader that a URL calls for. */
export function readerForUrl({ host, username, password }: URL): SiteReader | undefined {
	// Credentials are meant for the site itself.
	if (username || password) return undefined;
	if (/^(www\.)?github\.com$/.test(host)) return { name: "GitHub's API", read: readGitHub };
	if (STACK_EXCHANGE.test(host)) return { name: "Stack Exchange's API", read: readStackExchange };
	if (/^(www\.)?npmjs\.(com|org)$/.test(host)) return { name: "npm view", read: readNpm };
	return undefined;
}
