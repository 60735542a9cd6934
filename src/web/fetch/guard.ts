/** Which URLs and addresses `web_fetch` may reach. */
import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import { advisedError, ToolError } from "../../core/errors.ts";
import { bareHost } from "../http/client.ts";

const MAX_URL_CHARS = 8192;
const LOCAL_NAME = /^[^.]*$|\.(localhost|localdomain|local|internal|intranet|lan|home|corp|home\.arpa)$/;
const METADATA_NAME = /^(metadata|instance-data)(\.|$)/;
const BARE_IPV6 = /^[^[]*:.*:/;
const FAKE_IP = "fake-IP";
/** Those of AWS, Azure, Google, Alibaba, Oracle, Linode and Scaleway. Some lie in ranges that the user may open. */
const METADATA_RANGES = [
	"169.254.169.254/32",
	"168.63.129.16/32",
	"100.100.100.200/32",
	"fd00:ec2::/64",
	"fd20:ce::254/128",
	"fd00:c1::a9fe:a9fe/128",
	"fd00:a9fe:a9fe::1/128",
	"fd00:42::42/128",
];
const RANGE_NAMES: Record<string, string> = {
	linkLocal: "link-local",
	carrierGradeNat: "CGNAT",
	uniqueLocal: "private",
	private: "private",
	loopback: "loopback",
};

export interface GuardRules {
	/** From the config: each `host` or `host:port` is open, wherever it leads. */
	allowedHosts: string[];
	/** From the user's answers: each `host:port` is open as long as it leads to this machine or its network. */
	grantedHosts?: string[];
	allowFakeIp: boolean;
}

/** A private host was refused. */
export class BlockedError extends ToolError {
	readonly url: URL;

	constructor(url: URL, cause: string) {
		const reason = `Blocked: ${url.hostname} ${cause}.`;
		const cure = `add "${hostAndPort(url)}" to web.allowedHosts.`;
		super(`${reason} If it should be read, the user can ${cure}`, `${reason} To allow it, ${cure}`);
		this.url = url;
	}
}

const unwrap = (text: string): string => text.trim().replace(/^<(.*)>$/, "$1");

export const hasScheme = (text: string): boolean => /^[a-z][a-z\d+.-]*:(?!\d+([/?#]|$))/i.test(unwrap(text));

/** The URL that a call names. Without a scheme it is https, or http where it looks like a dev server's. */
export function parseUrl(text: string): URL {
	if (text.length > MAX_URL_CHARS) throw new Error(`Bad URL: it is over ${MAX_URL_CHARS} characters long.`);
	const typed = unwrap(text);
	const isPath = /^(\.|~|\/(?!\/))/.test(typed);
	const url = isPath ? null : URL.parse(hasScheme(typed) ? typed : `https://${typed}`);
	if (!url) throw advisedError("Bad URL: write it as https://host/path.", "For a local file, use read.");
	if (hasScheme(typed)) return url;
	const plain = new URL(`http://${typed}`);
	return looksLikeDevServer(url) && !plain.port.endsWith("443") ? plain : url;
}

function looksLikeDevServer(url: URL): boolean {
	if (isIP(bareHost(url))) return isLocalAddress(bareHost(url));
	return /(^|\.)localhost$/.test(nameOf(url)) || (LOCAL_NAME.test(nameOf(url)) && url.port !== "");
}

/** What kind of address this is, unless it is a public one. */
export function restriction(address: string): string | undefined {
	const ip = ipaddr.process(address.replace(/%.*/, ""));
	function within(cidr: string): boolean {
		const [start, bits] = ipaddr.parseCIDR(cidr);
		return start.kind() === ip.kind() && ip.match(start, bits);
	}
	if (METADATA_RANGES.some(within)) return "cloud metadata";
	if (within("198.18.0.0/15")) return FAKE_IP;
	// Dev servers print this address, which leads to this machine.
	if (within("0.0.0.0/32") || within("::/128")) return "loopback";
	// NAT64 reaches the IPv4 address in the last four bytes.
	if (within("64:ff9b::/96")) return restriction(ip.toByteArray().slice(12).join("."));
	if (ip.range() !== "unicast") return RANGE_NAMES[ip.range()] ?? "reserved";
	return ip.kind() === "ipv6" && !within("2000::/3") ? "reserved" : undefined;
}

/** Whether an address is on this machine or its network. CGNAT counts, as Tailscale uses it. */
function isLocalAddress(address: string): boolean {
	return ["loopback", "private", "CGNAT"].includes(restriction(address) ?? "");
}

/** Whether the user may be asked about a host with these addresses: never about a metadata or link-local one. */
export function isGrantable(url: URL, addresses: string[]): boolean {
	const isMetadataName = METADATA_NAME.test(nameOf(url)) && LOCAL_NAME.test(nameOf(url));
	return !isMetadataName && addresses.every((address) => isLocalAddress(address) || !restriction(address));
}

const nameOf = (url: URL): string => url.hostname.replace(/\.+$/, "");
const portOf = (url: URL): number => Number(url.port || (url.protocol === "https:" ? 443 : 80));

/** Such as `localhost:3000`. */
export const hostAndPort = (url: URL): string => `${nameOf(url)}:${portOf(url)}`;

function matches(entry: string, url: URL): boolean {
	const bracketed = BARE_IPV6.test(entry) ? `[${entry}]` : entry;
	const [, host, port] = /^(.*?)(?::(\d+))?$/.exec(bracketed) ?? [];
	const allowed = URL.parse(`http://${host}`);
	return allowed !== null && nameOf(allowed) === nameOf(url) && (!port || Number(port) === portOf(url));
}

const isAllowed = (url: URL, rules: GuardRules): boolean => rules.allowedHosts.some((entry) => matches(entry, url));

/** Whether the user has opened the URL's host, in the config or when asked. */
export function isOpened(url: URL, rules: GuardRules): boolean {
	return isAllowed(url, rules) || (rules.grantedHosts ?? []).includes(hostAndPort(url));
}

/** Throws unless the URL, as written, may be fetched. `URL` has already turned every spelling of an address into one. */
export function checkUrl(url: URL, rules: GuardRules): void {
	if (!/^https?:$/.test(url.protocol)) {
		throw new Error(`Blocked: only http and https are read, not ${url.protocol.slice(0, 20)} URLs.`);
	}
	if (isOpened(url, rules)) return;
	if (isIP(bareHost(url))) {
		const kind = restriction(bareHost(url));
		if (kind) throw new BlockedError(url, `is a ${kind === FAKE_IP ? "reserved" : kind} address`);
	} else if (LOCAL_NAME.test(nameOf(url))) {
		throw new BlockedError(url, "is a local name");
	}
}

/** Throws unless every address of the URL's host may be dialled. */
export function checkAddresses(url: URL, addresses: string[], rules: GuardRules): void {
	if (isAllowed(url, rules)) return;
	const isGranted = isOpened(url, rules);
	for (const address of addresses) {
		const kind = restriction(address);
		if (!kind || (isGranted && isLocalAddress(address))) continue;
		if (kind !== FAKE_IP) throw new BlockedError(url, `resolves to the ${kind} address ${address}`);
		if (!rules.allowFakeIp) throw fakeIpError(url, address);
	}
}

function fakeIpError(url: URL, address: string): ToolError {
	const reason = `Blocked: ${url.hostname} resolves to ${address}, as with a fake-IP VPN.`;
	const cure = "set web.allowFakeIp to true.";
	const advice = `If the user runs one, such as Clash, Surge or sing-box, ask them to ${cure}`;
	return new ToolError(`${reason} ${advice}`, `${reason} If you run one, ${cure}`);
}
