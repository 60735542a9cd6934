/** Sites that are read better through their API than through their pages. */
import { lazy } from "../../../core/lazy.ts";
import type { Trip } from "../download.ts";
import type { Page } from "../page.ts";

/** Resolves to undefined for a URL that it has nothing for. Then, or if it throws, the page itself is read. */
export type Reader = (url: URL, trip: Trip) => Promise<Page | undefined>;

export interface Site {
	name: string;
	host: RegExp;
	load(): Promise<{ read: Reader }>;
}

const SITES: Site[] = [
	{ name: "GitHub's API", host: /^(www\.)?github\.com$/, load: lazy(() => import("./github.ts")) },
	{
		name: "Stack Exchange's API",
		host: /(^|\.)((stackoverflow|stackexchange|superuser|serverfault|askubuntu|stackapps)\.com|mathoverflow\.net)$/,
		load: lazy(() => import("./stack-exchange.ts")),
	},
	{ name: "npm view", host: /^(www\.)?npmjs\.(com|org)$/, load: lazy(() => import("./npm.ts")) },
];

export function siteFor(url: URL): Site | undefined {
	// Credentials are meant for the site itself.
	return url.username || url.password ? undefined : SITES.find(({ host }) => host.test(url.host));
}
