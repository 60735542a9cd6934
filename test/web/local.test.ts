/** Asking about hosts on the user's own machine or network. Addresses come from a table, and only loopback is dialled. */
import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { statePath } from "../../src/core/files.ts";
import { parseUrl } from "../../src/web/fetch/guard.ts";
import { call, loopback, runJson, sandbox, startRpc } from "../support.ts";
import { html, internet, PUBLIC, redirect } from "./support.ts";

const DNS = {
	localhost: ["::1", "127.0.0.1"],
	"nas.lan": ["192.168.1.9"],
	"app.test": ["127.0.0.1"],
	"tail.test": ["100.101.1.2"],
	"metadata.google.internal": ["10.0.0.5"],
	"cloud.test": ["169.254.169.254"],
	"mixed.lan": ["192.168.1.9", "fe80::1"],
};
const answering = (start?: string) =>
	vi.fn(async (_question: string, options: string[]) => start && options.find((option) => option.startsWith(start)));

describe("the question", () => {
	test.each([
		"localhost:3000",
		"127.0.0.1:3000",
		"[::1]:3000",
		"0.0.0.0:8000",
		"nas.lan:81",
		"app.test:3000",
		"tail.test:81",
	])("is asked once for %s, and a yes applies at once", async (host) => {
		const choose = answering("Yes");
		const net = await internet({ [host]: "ok" }, { dns: DNS, choose });
		const pages = await Promise.all(["a", "b"].map((path) => net.fetch(`http://me:secret@${host}/${path}`)));
		pages.push(await net.fetch(`http://${host}/c`));
		expect(pages.map(({ content }) => content)).toEqual(["ok", "ok", "ok"]);
		expect(choose).toHaveBeenCalledOnce();
		expect(choose.mock.calls[0][0]).toContain(`read ${host}?\nhttp://${host}/a\n`);
	});

	test("is for one port, and neither a no nor a dismissal dials anything", async () => {
		const choose = answering("Yes");
		const net = await internet({ "localhost:1": "ok" }, { dns: DNS, choose });
		await net.fetch("localhost:1");
		for (const answer of ["No", undefined]) {
			choose.mockResolvedValue(answer);
			await expect(net.fetch("localhost:2")).rejects.toThrow("the user declined to open localhost:2");
		}
		expect(net.hosts()).toEqual(["localhost:1"]);
	});

	const never = `169.254.169.254 169.254.1.1 [fe80::1] [fd00:ec2::254] 100.100.100.200 168.63.129.16 [::ffff:a9fe:a9fe]
		224.0.0.1 metadata.google.internal cloud.test mixed.lan`;
	test.each(never.split(/\s+/))("is never asked for %s", async (host) => {
		const choose = answering("Yes");
		const net = await internet({}, { dns: DNS, choose });
		await expect(net.fetch(`http://${host}/`)).rejects.toThrow(/^Blocked/);
		expect([choose.mock.calls, net.dialled]).toEqual([[], []]);
	});

	test("is never asked for a redirect, a refresh or a twin, and a yes does not let a public page lead there", async () => {
		const choose = answering("Yes");
		const routes = {
			"a.test/redirect": redirect("http://localhost:1/"),
			"a.test/refresh": html('<meta http-equiv="refresh" content="0; url=http://localhost:1/">'),
			"a.test/twin": html(
				'<link rel=alternate type=text/markdown href="http://localhost:1/a.md"><script src=a></script>',
			),
			"localhost:1": "ok",
			"localhost:1/on": redirect("http://localhost:2/"),
		};
		const net = await internet(routes, { dns: DNS, choose, web: { fetch: { browser: false } } });
		await net.fetch("localhost:1");
		for (const url of ["a.test/redirect", "a.test/refresh", "a.test/twin", "localhost:1/on"]) {
			await expect(net.fetch(url)).rejects.toThrow(/^(Blocked|JavaScript shell)/);
		}
		expect(choose).toHaveBeenCalledOnce();
		expect(net.hosts().filter((host) => host !== "a.test")).toEqual(["localhost:1", "localhost:1"]);
	});

	test("opens no metadata address that the name leads to later", async () => {
		const dns = { "nas.lan": ["192.168.1.9"] };
		const net = await internet({ "nas.lan:81": "ok" }, { dns, choose: answering("Yes") });
		await net.fetch("nas.lan:81");
		dns["nas.lan"] = ["169.254.169.254"];
		await expect(net.fetch("nas.lan:81")).rejects.toThrow("cloud metadata");
		expect(net.dialled).toEqual(["192.168.1.9"]);
	});
});

describe("a saved answer", () => {
	test("is kept by project in a versioned file, and revoking it drops its pages", async () => {
		const choose = answering("Always");
		const net = await internet({ "localhost:1": "ok" }, { dns: DNS, choose });
		const { cacheId } = await net.fetch("localhost:1");
		const saved = JSON.parse(readFileSync(statePath("web.json"), "utf8"));
		expect(saved).toEqual({ version: 1, hosts: { [process.cwd()]: ["localhost:1"] }, browser: false });
		expect(net.fetcher.grants("/elsewhere")).toEqual([]);
		await net.fetcher.grants(process.cwd())[0].revoke();
		await expect(net.fetch({ cacheId })).rejects.toThrow(/^Unknown cacheId/);
		await net.fetch("localhost:1");
		expect(choose).toHaveBeenCalledTimes(2);
	});

	test("that is newer than this release opens nothing, is not replaced, and stops no public page", async () => {
		const net = await internet({ "localhost:1": "ok", "a.test": "ok" }, { dns: DNS, choose: answering("Always") });
		await net.fetch("localhost:1");
		writeFileSync(statePath("web.json"), '{"version": 2}');
		await expect(net.fetch("localhost:1")).rejects.toThrow(/^Cannot read .*web\.json.*version 2/);
		expect((await net.fetch("a.test")).content).toBe("ok");
		expect(readFileSync(statePath("web.json"), "utf8")).toBe('{"version": 2}');
	});

	test("holds in a later Pi without a UI, until /essentials revokes it", async () => {
		const site = await loopback((_request, response) => response.end("From the dev server"));
		const box = await sandbox({ only: ["web"] });
		const fetchCall = () => box.model.play([call("web_fetch", { url: `${site.host}/docs` })]);
		const rpc = startRpc(box, { answer: ({ options }) => options.find((option) => option.startsWith("Always")) });
		fetchCall();
		expect((await rpc.prompt())[0].text).toContain("From the dev server");
		fetchCall();
		expect((await runJson(box)).results[0].text).toContain("From the dev server");
		expect(await rpc.command("/essentials")).toContain(`web_fetch may read ${site.host}`);
		await rpc.command("/essentials revoke");
		fetchCall();
		expect((await runJson(box)).results[0].text).toContain(`add "${site.host}" to web.allowedHosts`);
	});
});

describe("a dev server", () => {
	test.each([
		["localhost:3000/docs", "http://localhost:3000/docs"],
		["localhost", "http://localhost/"],
		["app.localhost/a", "http://app.localhost/a"],
		["192.168.1.9", "http://192.168.1.9/"],
		["[::1]:80", "http://[::1]/"],
		["nas.lan:81", "http://nas.lan:81/"],
		["localhost:443", "https://localhost/"],
		["localhost:8443", "https://localhost:8443/"],
		["wiki.corp", "https://wiki.corp/"],
		[`${PUBLIC}:3000`, `https://${PUBLIC}:3000/`],
	])("%s means %s", (typed, url) => expect(parseUrl(typed).href).toBe(url));

	test("is never read from the cache, except to read on", async () => {
		let version = 0;
		const routes = { "localhost:3000": () => ({ body: `v${++version}`, headers: { "cache-control": "max-age=999" } }) };
		const net = await internet(routes, { dns: DNS, web: { allowedHosts: ["localhost"] } });
		const { cacheId } = await net.fetch("localhost:3000/docs");
		expect((await net.fetch("localhost:3000/docs")).content).toBe("v2");
		expect((await net.fetch({ url: "localhost:3000/docs", offset: 1 })).content).toBe("2");
		expect((await net.fetch({ url: "localhost:3000/docs", cacheId, offset: 1 })).content).toBe("1");
		expect((await net.fetch({ url: "localhost:3000/docs", cacheId })).content).toBe("v3");
	});
});

test("reading on in a local page keeps to one copy, and says so unless the call names it", async () => {
	let edits = 0;
	const routes = { "localhost:3000": () => `edit${++edits} `.repeat(20) };
	const net = await internet(routes, { web: { allowedHosts: ["localhost"] }, dns: { localhost: ["127.0.0.1"] } });
	const url = "localhost:3000";
	const { cacheId } = await net.fetch({ url, limit: 60 });
	expect((await net.fetch({ url, offset: 60 })).text).toMatch(/^Cached .* ago.*\n\nedit1 /);
	expect((await net.fetch(url)).text).toMatch(/^edit2 /);
	for (const args of [{ cacheId }, { url, cacheId }]) {
		expect((await net.fetch({ ...args, offset: 60 })).text).toMatch(/^edit1 /);
	}
});
