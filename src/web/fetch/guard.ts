/** Which URLs and addresses `web_fetch` may reach. */
import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import type { Config } from "../../core/config/schema.ts";
import { bareHost } from "../http/client.ts";

const MAX_URL_CHARS = 8192;
const LOCAL_NAME = /^[^.]*$|\.(localhost|localdomain|local|internal|intranet|lan|home|corp|home\.arpa)$/;
const BARE_IPV6 = /^[^[]*:.*:/;
const FAKE_IP = "fake-IP";
const RANGE_NAMES: Record<string, string> = {
	linkLocal: "link-local",
	carrierGradeNat: "CGNAT",
	uniqueLocal: "private",
	private: "private",
	loopback: "loopback",
};

type Rules = Pick<Config["web"], "allowedHosts" | "allowFakeIp">;

/** The URL that a call names. Without a scheme it is https. */
export function parseUrl(text: string): URL {
	if (text.length > MAX_URL_CHARS) throw new Error(`Bad URL: it is over ${MAX_URL_CHARS} characters long.`);
	const typed = text.trim().replace(/^<(.*)>$/, "$1");
	const hasScheme = /^[a-z][a-z\d+.-]*:(?!\d+([/?#]|$))/i.test(typed);
	const url = /^(\.|~|\/(?!\/))/.test(typed) ? null : URL.parse(hasScheme ? typed : `https://${typed}`);
	if (!url) throw new Error("Bad URL: write it as https://host/path. For a local file, use read.");
	return url;
}

/** What kind of address this is, unless it is a public one. */
export function restriction(address: string): string | undefined {
	const ip = ipaddr.process(address.replace(/%.*/, ""));
	const within = (cidr: string): boolean => ip.match(ipaddr.parseCIDR(cidr));
	if (ip.kind() === "ipv4") {
		if (within("168.63.129.16/32") || within("169.254.169.254/32")) return "cloud metadata";
		if (within("198.18.0.0/15")) return FAKE_IP;
	} else if (within("64:ff9b::/96")) {
		// NAT64 reaches the IPv4 address in the last four bytes.
		return restriction(ip.toByteArray().slice(12).join("."));
	} else if (ip.range() === "unicast" && !within("2000::/3")) {
		return "reserved";
	}
	return ip.range() === "unicast" ? undefined : (RANGE_NAMES[ip.range()] ?? "reserved");
}

const nameOf = (url: URL): string => url.hostname.replace(/\.+$/, "");
const portOf = (url: URL): number => Number(url.port || (url.protocol === "https:" ? 443 : 80));

function isAllowed(url: URL, { allowedHosts }: Rules): boolean {
	return allowedHosts.some((entry) => {
		const [, host, port] = BARE_IPV6.test(entry) ? [entry, `[${entry}]`] : (/^(.*?)(?::(\d+))?$/.exec(entry) ?? []);
		const allowed = URL.parse(`http://${host}`);
		return allowed !== null && nameOf(allowed) === nameOf(url) && (!port || Number(port) === portOf(url));
	});
}

function blocked(url: URL, cause: string): Error {
	const cure = `If it should be read, ask the user to add "${nameOf(url)}:${portOf(url)}" to web.allowedHosts.`;
	return new Error(`Blocked: ${url.hostname} ${cause}. ${cure}`);
}

/** Throws unless the URL, as written, may be fetched. `URL` has already turned every spelling of an address into one. */
export function checkUrl(url: URL, rules: Rules): void {
	if (!/^https?:$/.test(url.protocol)) {
		throw new Error(`Blocked: only http and https are read, not ${url.protocol.slice(0, 20)} URLs.`);
	}
	if (isAllowed(url, rules)) return;
	if (isIP(bareHost(url))) {
		const kind = restriction(bareHost(url));
		if (kind) throw blocked(url, `is a ${kind === FAKE_IP ? "reserved" : kind} address`);
	} else if (LOCAL_NAME.test(nameOf(url))) {
		throw blocked(url, "is a local name");
	}
}

/** Throws unless every address of the URL's host may be dialled. Returns whether the host is a public one. */
export function checkAddresses(url: URL, addresses: string[], rules: Rules): boolean {
	if (isAllowed(url, rules)) return false;
	for (const address of addresses) {
		const kind = restriction(address);
		if (kind === FAKE_IP && !rules.allowFakeIp) {
			const cure = "If the user runs one, such as Clash, Surge or sing-box, ask them to set web.allowFakeIp to true.";
			throw new Error(`Blocked: ${url.hostname} resolves to ${address}, as with a fake-IP VPN. ${cure}`);
		}
		if (kind && kind !== FAKE_IP) throw blocked(url, `resolves to the ${kind} address ${address}`);
	}
	return true;
}
