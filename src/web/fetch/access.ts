/** Gets at the URL that a call names: asks the user about a local host, and finds the scheme of one written without. */
import { abortable } from "../../core/abortable.ts";
import { ToolError } from "../../core/errors.ts";
import { shorten } from "../../core/text.ts";
import type { WebCall } from "../call.ts";
import { type HttpClient, withoutCredentials } from "../http/client.ts";
import { mayBeWrongScheme } from "../http/errors.ts";
import { BlockedError, type GuardRules, hostAndPort, isGrantable, isOpened } from "./guard.ts";
import { PageLoader } from "./load.ts";
import type { Page } from "./page.ts";
import type { Permissions } from "./permissions.ts";

export interface Target {
	url: URL;
	/** The call named no scheme. */
	schemeGuessed: boolean;
}

/** The user's answers count only in a fetch that starts at such a host, so no public page can lead to one. */
export async function accessPage(
	target: Target,
	call: WebCall,
	http: HttpClient,
	permissions: Permissions,
): Promise<Page> {
	const { url } = target;
	const load = (url: URL, rules: GuardRules): Promise<Page> => new PageLoader(http, permissions, call, rules).load(url);
	const withGrants = (): GuardRules => ({ ...call.config, grantedHosts: permissions.hosts(call.cwd) });
	try {
		return await loadByEitherScheme(target, isOpened(url, call.config) ? withGrants() : call.config, load);
	} catch (error) {
		const isAskedHost = error instanceof BlockedError && error.url.href === url.href;
		if (!isAskedHost) throw error;
		if (!permissions.hosts(call.cwd).includes(hostAndPort(url))) {
			const details = call.choose && (await describeLocalUrl(url, call, http));
			if (!details) throw error;
			const agreed = await permissions.askAboutHost(hostAndPort(url), details, call);
			if (!agreed) throw declinedError(hostAndPort(url));
		}
		return loadByEitherScheme(target, withGrants(), load);
	}
}

function declinedError(host: string): ToolError {
	const summary = `Blocked: you declined to open ${host}.`;
	return new ToolError(`Blocked: the user declined to open ${host}. Do not try again.`, summary);
}

/** What the user is told about the URL. Undefined if its host is not one to ask about. */
async function describeLocalUrl(url: URL, { config, signal }: WebCall, http: HttpClient): Promise<string | undefined> {
	const limit = { ms: config.fetch.timeoutMs, message: "No answer." };
	const found = await abortable(http.resolve(url), signal, limit).catch(() => []);
	const addresses = found.map(({ address }) => address);
	if (addresses.length === 0 || !isGrantable(url, addresses)) return undefined;
	return [
		shorten(withoutCredentials(url).href, 300),
		`This host is on your machine or network (${addresses.join(", ")}). The model could then read any page on it.`,
	].join("\n");
}

/** Only a host that the user opened is tried both ways, and credentials never go from https to http. */
async function loadByEitherScheme(
	{ url, schemeGuessed }: Target,
	rules: GuardRules,
	load: (url: URL, rules: GuardRules) => Promise<Page>,
): Promise<Page> {
	try {
		return await load(url, rules);
	} catch (error) {
		const other = new URL(url);
		other.protocol = url.protocol === "https:" ? "http:" : "https:";
		const isSafe = isOpened(other, rules) && (other.protocol === "https:" || !(url.username || url.password));
		if (!schemeGuessed || !isSafe || !mayBeWrongScheme(error)) throw error;
		return load(other, rules).catch((second: unknown) => Promise.reject(mayBeWrongScheme(second) ? error : second));
	}
}
