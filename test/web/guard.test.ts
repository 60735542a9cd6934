import { describe, expect, test } from "vitest";
import { checkUrl, parseUrl, restriction } from "../../src/web/fetch/guard.ts";
import { fc } from "../support.ts";
import { html, internet, PUBLIC, redirect } from "./support.ts";

const check = (url: string, allowedHosts: string[] = []) =>
	checkUrl(parseUrl(url), { allowedHosts, allowFakeIp: true });

describe("as written", () => {
	const refused = `127.0.0.1 127.1 2130706433 0x7f000001 0177.0.0.1 127.0.0.1. ①②⑦.0.0.1 %31%32%37.0.0.1 0 0.0.0.0
		10.1.2.3 172.16.0.1 192.168.1.1 100.64.0.1 100.100.100.200 169.254.169.254 168.63.129.16 192.0.0.192 198.18.0.1
		224.0.0.1 255.255.255.255 [::] [::1] [::ffff:127.0.0.1] [::ffff:a9fe:a9fe] [::7f00:1] [64:ff9b::7f00:1]
		[64:ff9b:1::1] [2002:7f00:1::] [2001::1] [fe80::1] [fec0::1] [fd00:ec2::254] [ff02::1] localhost LOCALHOST. a.localhost
		printer.local metadata.google.internal intranet a.test@127.0.0.1`;
	test.each(refused.split(/\s+/))("%s is refused", (host) => {
		expect(() => check(`http://${host}/`)).toThrow(/^Blocked: .*web\.allowedHosts/);
	});

	test("public hosts pass, and a missing scheme means https", () => {
		for (const host of ["a.test", PUBLIC, "172.32.0.1", "[2606:4700::1]", "[64:ff9b::808:808]"]) check(host);
		expect(parseUrl(" a.test:8080/x ").href).toBe("https://a.test:8080/x");
		expect(parseUrl("<http://a.test>").href).toBe("http://a.test/");
	});

	test("other schemes and local paths are refused", () => {
		for (const url of ["file:///etc/hosts", "ftp://a.test", "data:text/plain,a", "javascript:void(0)", "C:\\a.txt"]) {
			expect(() => check(url)).toThrow("only http and https");
		}
		for (const url of ["/etc/hosts", "./a.md", "http://", "two words"]) expect(() => check(url)).toThrow("Bad URL");
	});

	test("allowedHosts opens a host or one of its ports, and nothing else", () => {
		check("http://localhost:9", ["LOCALHOST"]);
		check("http://localhost", ["localhost:80"]);
		check("http://[::1]:3000", ["[::1]:3000"]);
		check("http://[::1]:3000", ["::1"]);
		expect(() => check("https://localhost", ["localhost:80"])).toThrow('"localhost:443"');
		expect(() => check("http://a.localhost", ["localhost"])).toThrow("Blocked");
		expect(() => check("http://127.0.0.1:81", ["127.0.0.1:8"])).toThrow("Blocked");
	});

	test("an IPv4 address is judged alike inside IPv6", async () => {
		await fc.assert(
			fc.property(fc.ipV4(), (ip) => {
				expect(restriction(`::ffff:${ip}`)).toBe(restriction(ip));
				expect(restriction(`64:ff9b::${ip}`)).toBe(restriction(ip));
			}),
		);
	});
});

describe("on the way", () => {
	test("one private answer among public ones refuses the host", async () => {
		const net = await internet({}, { dns: { "a.test": [PUBLIC, "10.0.0.5"] } });
		await expect(net.fetch("http://a.test/")).rejects.toThrow("resolves to the private address 10.0.0.5");
		expect(net.dialled).toEqual([]);
	});

	test("the connection goes to the address that was checked, whatever DNS says next", async () => {
		const answers = [[PUBLIC], ["10.0.0.5"]];
		const net = await internet({ "a.test": "ok" }, { dns: { "a.test": () => answers.shift() } });
		await net.fetch("https://a.test/");
		expect([net.resolved, net.dialled]).toEqual([["a.test"], [PUBLIC]]);
		await expect(net.fetch("https://a.test/again")).rejects.toThrow("Blocked");
	});

	test.each([
		["a redirect to an address", redirect("http://10.0.0.5/")],
		["a redirect to a name", redirect("http://inner.test/")],
		["a redirect to a file", redirect("file:///etc/hosts")],
		["a meta refresh", html('<meta http-equiv="refresh" content="0; url=http://inner.test/">')],
	])("%s is checked", async (_name, route) => {
		const net = await internet({ "a.test": route }, { dns: { "inner.test": ["10.0.0.5"] } });
		await expect(net.fetch("http://a.test/")).rejects.toThrow(/^Blocked/);
		expect(net.dialled).toEqual([PUBLIC]);
	});

	test("a fake-IP answer is refused with the setting's name, which opens nothing else", async () => {
		const dns = { "a.test": ["198.18.0.7"], "inner.test": ["10.0.0.5"] };
		await expect((await internet({}, { dns })).fetch("a.test")).rejects.toThrow("web.allowFakeIp");
		const net = await internet({ "a.test": "ok" }, { dns, web: { allowFakeIp: true } });
		expect((await net.fetch("a.test")).content).toBe("ok");
		await expect(net.fetch("inner.test")).rejects.toThrow("Blocked");
		await expect(net.fetch("198.18.0.7")).rejects.toThrow("Blocked");
	});

	test("credentials stay within their origin and out of the result", async () => {
		const net = await internet({
			"a.test/1": redirect("https://a.test/2"),
			"a.test/2": html('<meta http-equiv="refresh" content="0; url=/3">'),
			"a.test/3": redirect("http://a.test/4"),
			"a.test/4": redirect("https://b.test/"),
			"b.test": "ok",
			"a.test/own": html('<p>See <a href="/next">the next page</a>.</p>'),
		});
		await net.fetch("https://me:p%40ss@a.test/1");
		const basic = `Basic ${btoa("me:p@ss")}`;
		expect(net.requests.map(({ headers }) => headers.authorization)).toEqual([
			basic,
			basic,
			basic,
			undefined,
			undefined,
		]);
		expect(JSON.stringify(await net.fetch("https://me:secret@a.test/own"))).not.toContain("secret");
		await net.fetch("https://a.test/own");
		expect(net.requests).toHaveLength(7);
	});
});
