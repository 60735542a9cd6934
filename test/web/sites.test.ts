import { gzipSync } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import { loopback, sandbox } from "../support.ts";
import { html, internet, json, redirect } from "./support.ts";

const PAGE = html("<p>The web page itself</p>");

describe("GitHub", () => {
	const API = "api.github.com/repos/o/r";
	const post = (id: number, body: string, day: number, rest = {}) => ({
		id,
		body,
		user: { login: `u${id}` },
		created_at: `2026-01-0${day}T00:00:00Z`,
		...rest,
	});
	const issue = post(1, "It breaks.\r\nBadly.", 1, { title: "Crash", state: "open", labels: [{ name: "bug" }] });

	test("a file is read raw, HTML included, and its line range is kept", async () => {
		const net = await internet({ "raw.githubusercontent.com/o/r/fix/a/index.html": "<html>\n<p>two</p>\n</html>\n" });
		expect((await net.fetch("github.com/o/r/blob/fix/a/index.html#L2-L2")).content).toBe("<p>two</p>\n");
	});

	test("a repository gives its README, and a folder its entries", async () => {
		const entries = [{ name: "lib", type: "dir", html_url: "https://github.com/o/r/tree/v1/src/lib" }];
		const net = await internet({
			[`${API}/readme`]: "# R\n\n## Use\n\nRun it.",
			[`${API}/contents/src`]: json(entries),
		});
		expect((await net.fetch("https://github.com/o/r.git#use")).content).toBe("## Use\n\nRun it.");
		expect((await net.fetch("https://github.com/o/r#readme")).notes).toHaveLength(1);
		expect((await net.fetch("https://github.com/o/r/tree/v1/src")).content).toBe(`- [lib/](${entries[0].html_url})`);
		expect(net.requests.at(-1)?.url.search).toBe("?ref=v1");
	});

	test("a file under tree/ is read as a file, and a ref keeps its plus sign", async () => {
		const net = await internet({
			[`${API}/contents/a.ts`]: json({ name: "a.ts", type: "file" }),
			"raw.githubusercontent.com/o/r/v1+b/a.ts": "code",
		});
		expect((await net.fetch("github.com/o/r/tree/v1+b/a.ts")).content).toBe("code");
		expect(net.requests[0].url.searchParams.get("ref")).toBe("v1+b");
	});

	test("an LFS file is read in place of its pointer, also from a raw URL", async () => {
		const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"a".repeat(64)}\nsize 7\n`;
		const net = await internet({
			"raw.githubusercontent.com": pointer,
			"media.githubusercontent.com/media/o/r/main/a.csv": "a,b\n1,2",
		});
		for (const url of ["github.com/o/r/blob/main/a.csv", "raw.githubusercontent.com/o/r/main/a.csv"]) {
			expect((await net.fetch(url)).content).toBe("a,b\n1,2");
		}
		expect((await net.fetch("raw.githubusercontent.com/o/r/main/gone")).notes[0]).toMatch(/^Git LFS failed/);
	});

	test("a ref with slashes is told from the folder", async () => {
		const onBranch =
			(name: string) =>
			({ url }) =>
				url.searchParams.get("ref") === "release/1.x" ? json([{ name, type: "file", html_url: "u" }]) : json({}, 404);
		const net = await internet({
			[`${API}/contents/docs`]: onBranch("a.md"),
			[`${API}/contents/`]: onBranch("top.md"),
		});
		expect((await net.fetch("github.com/o/r/tree/release/1.x/docs")).content).toBe("- [a.md](u)");
		expect((await net.fetch("github.com/o/r/tree/release/1.x")).content).toBe("- [top.md](u)");
		await expect(net.fetch("github.com/o/r/tree/release/1.x/gone")).rejects.toThrow("It was not found");
	});

	test.each([
		[230, true],
		[1200, false],
	])("of %i reviews the last verdict is there, or a note says why not", async (count, isWhole) => {
		const reviews = Array.from({ length: count }, (_, at) =>
			post(at, "", 2, { state: at === count - 1 ? "APPROVED" : "COMMENTED" }),
		);
		const net = await internet({
			[`${API}/pulls/8`]: json(issue),
			[`${API}/pulls/8/reviews`]: ({ url }) =>
				json(reviews.slice((url.searchParams.get("page") - 1) * 100).slice(0, 100)),
		});
		const { text } = await net.fetch("github.com/o/r/pull/8");
		expect([text.includes("Review (approved)"), text.includes("first 1000 reviews")]).toEqual([isWhole, !isWhole]);
	});

	test("an issue has its comments, page after page, and says when there are more", async () => {
		const net = await internet({
			[`${API}/issues/7`]: json({ ...issue, comments: 450 }),
			[`${API}/issues/7/comments`]: ({ url }) => json([post(Number(url.searchParams.get("page")), "Me too", 2)]),
		});
		const { content, notes } = await net.fetch("github.com/o/r/issues/7");
		expect(content).toMatch(/^# Crash\n\nopen · opened by @u1 on 2026-01-01 · bug\n\nIt breaks.\nBadly.\n\n## Comment/);
		expect([content.match(/Me too/g).length, notes[0]]).toEqual([3, expect.stringContaining("first 300")]);
		expect((await net.fetch("github.com/o/r/issues/7#issuecomment-3")).content).toBe(
			"## Comment · @u3 · 2026-01-02\n\nMe too",
		);
	});

	test("a pull request has its talk in order, then its diff", async () => {
		const counts = { comments: 1, review_comments: 1, changed_files: 1 };
		const net = await internet({
			[`${API}/pulls/8`]: json({
				...issue,
				...counts,
				merged: true,
				head: { label: "u:fix" },
				base: { label: "o:main" },
			}),
			[`${API}/issues/8/comments`]: json([post(2, "Thanks", 4, { user: null })]),
			[`${API}/pulls/8/reviews`]: json([post(3, "", 3, { state: "APPROVED" })]),
			[`${API}/pulls/8/comments`]: json([post(4, "Why?", 2, { path: "a.md", line: 5, diff_hunk: "+x" })]),
			[`${API}/pulls/8/files`]: json([{ filename: "a.md", status: "modified", patch: " ```\n+x" }]),
		});
		const { content } = await net.fetch("github.com/o/r/pull/8/files");
		expect(content).toMatch(
			/merged.*u:fix into o:main.*a\.md:5.*Why\?.*Review \(approved\).*@ghost.*````diff\n ```\n\+x\n````$/s,
		);
	});

	test("the token goes to GitHub's API and nowhere else", async () => {
		const net = await internet({ [`${API}/readme`]: redirect("https://cdn.test/"), "github.com": PAGE });
		vi.stubEnv("GITHUB_TOKEN", "secret");
		await net.fetch("github.com/o/r");
		expect(net.requests.map(({ url, headers }) => [url.host, headers.authorization])).toEqual([
			["api.github.com", "Bearer secret"],
			["cdn.test", undefined],
			["github.com", undefined],
		]);
	});

	test("the page is read when the API fails or has nothing for the URL", async () => {
		const limited = json({}, 403, { "x-ratelimit-remaining": "0" });
		const net = await internet({ "api.github.com": limited, "github.com": PAGE, "github.com/o/gone": { status: 404 } });
		expect((await net.fetch("github.com/o/r/issues/1")).text).toMatch(
			/GITHUB_TOKEN raises the limit.*The web page itself/s,
		);
		await expect(net.fetch("github.com/o/gone")).rejects.toThrow(/^HTTP 404.*GitHub's API failed/s);
		for (const path of ["o/r/releases", "topics/cli", "o"])
			expect((await net.fetch(`github.com/${path}`)).notes).toEqual([]);
	});
});

test("Stack Exchange gives the question, then the linked, accepted and best answers; and obeys backoff", async () => {
	const post = (rest) => ({ question_id: 5, score: 1, creation_date: 0, owner: { display_name: "Zo&#235;" }, ...rest });
	let backoff: number | undefined;
	const api = (items) => () => ({
		body: gzipSync(JSON.stringify({ items, backoff })),
		headers: { "content-encoding": "gzip" },
	});
	const answers = [11, 12, 13].map((id) =>
		post({ answer_id: id, body: `<p>Answer ${id}</p>`, is_accepted: id === 12 }),
	);
	const net = await internet({
		"api.stackexchange.com/2.3/questions/5": api([
			post({ title: "Why &quot;a_b&quot; &lt;T&gt;?", body: "<pre><code>a &lt; b\n</code></pre>" }),
		]),
		"api.stackexchange.com/2.3/questions/5/answers": api(answers),
		"api.stackexchange.com/2.3/answers/13": api([answers[2]]),
		"stackoverflow.com": PAGE,
	});
	const { title, content } = await net.fetch("https://unix.stackexchange.com/questions/5/why");
	expect(title).toBe('Why "a_b" <T>?');
	expect(content).toMatch(/Zoë.*```\na < b\n```.*## Accepted answer.*Answer 12.*Answer 11.*Answer 13/s);
	expect(net.requests[0].url.searchParams.get("site")).toBe("unix.stackexchange.com");
	expect((await net.fetch("stackoverflow.com/a/13/99")).content).toMatch(/Answer 13.*Answer 12/s);
	backoff = 60;
	await net.fetch("stackoverflow.com/a/13");
	expect((await net.fetch("stackoverflow.com/q/5")).text).toMatch(/asked for a pause.*The web page itself/s);
});

test("an npm page comes from the user's own registry, through the real npm", async () => {
	const version = (number: string) => ({
		name: "@s/p",
		version: number,
		description: "Pads",
		dependencies: { a: "^1" },
	});
	const packument = {
		name: "@s/p",
		readme: "## Use",
		"dist-tags": { latest: "2.0.0" },
		versions: { "1.0.0": version("1.0.0"), "2.0.0": version("2.0.0") },
	};
	const asked: string[] = [];
	const registry = await loopback((request, response) => {
		asked.push(decodeURIComponent(request.url ?? ""));
		response.writeHead(asked.at(-1) === "/@s/p" ? 200 : 404).end(JSON.stringify(packument));
	});
	const box = await sandbox({ files: { "~/.npmrc": `registry=${registry.url}` } });
	const net = await internet({ "www.npmjs.com": PAGE }, { web: { fetch: { timeoutMs: 80_000 } } });
	for (const name of ["HOME", "USERPROFILE"]) vi.stubEnv(name, box.home);
	vi.stubEnv("npm_config_registry", registry.url);
	expect((await net.fetch("www.npmjs.com/package/@s/p")).content).toBe(
		"# @s/p 2.0.0\n\nPads\n\n- dependencies: a ^1\n\n## Use",
	);
	expect((await net.fetch("www.npmjs.com/package/@s%2Fp/v/1.0.0")).title).toBe("@s/p 1.0.0");
	expect((await net.fetch("www.npmjs.com/package/gone")).text).toMatch(/npm view failed.*E404.*The web page itself/s);
	for (const name of ["--version", "a&b", "a.tgz", "a.TAR/v/1", "a/v/b.tar.gz", "a/v/b.tar-gz"]) {
		expect((await net.fetch(`www.npmjs.com/package/${name}`)).notes).toEqual([]);
	}
	expect(asked).toEqual(["/@s/p", "/@s/p", "/gone"]);
});

test("a GitLab file is read raw, on any host, unless a sign-in page comes in its place", async () => {
	const net = await internet({
		"git.test/g/s/p/-/raw/release/1.x/a.html": {
			body: "<html>\n<p>two</p>\nthree\n",
			headers: { "content-type": "text/plain" },
		},
		"git.test/g/private/-/raw/main/a": redirect("/users/sign_in"),
		"git.test": PAGE,
	});
	const { content } = await net.fetch("git.test/g/s/p/-/blob/release/1.x/a.html?ref_type=heads#L2-2");
	expect([content, net.requests[0].url.search]).toEqual(["<p>two</p>\n", "?ref_type=heads"]);
	expect((await net.fetch("git.test/g/private/-/blob/main/a")).text).toMatch(/may be private.*The web page itself/s);
});

describe("Discourse", () => {
	const FORUM = html('<meta name="generator" content="Discourse 3.4"><p>The web page itself</p>');
	const post = (number: number) => ({
		id: 1000 + number,
		post_number: number,
		username: `u${number}`,
		created_at: "2026-01-02T03:04:05Z",
		cooked: `<p>Words ${number}.</p><pre><code class="lang-sh">a &lt; b</code></pre>`,
		accepted_answer: number === 2,
	});
	const posts = (first: number, count: number) => Array.from({ length: count }, (_, at) => post(first + at));
	function forum(count: number, overrides = {}) {
		const stream = posts(1, count).map(({ id }) => id);
		return internet({
			"f.test": FORUM,
			"f.test/forum/t/12.json": json({ title: "It breaks", post_stream: { posts: posts(1, 20), stream } }),
			"f.test/forum/t/12/posts.json": ({ url }) =>
				json({ post_stream: { posts: url.searchParams.getAll("post_ids[]").map((id) => post(id - 1000)) } }),
			"f.test/forum/t/12/400.json": json({ post_stream: { posts: posts(395, 20) } }),
			...overrides,
		});
	}

	test.each(["t/it-breaks/12", "t/12", "t/12/3", "t/2024-plans/12/3?u=a"])(
		"%s gives every post in order",
		async (path) => {
			const { content, notes } = await (await forum(65)).fetch(`f.test/forum/${path}`);
			expect(content).toMatch(
				/^# It breaks\n\n## Post 1 · @u1 · 2026-01-02\n\nWords 1\.\n\n```sh\na < b\n```\n\n## Post 2 · accepted/,
			);
			expect(content.match(/(?<=Words )\d+/g).map(Number)).toEqual(posts(1, 65).map(({ post_number }) => post_number));
			expect(notes).toEqual(["Read through Discourse's API: 65 of 65 posts."]);
		},
	);

	test("a link far into a long thread starts at its post, and the note says what is missing", async () => {
		const { content, notes } = await (await forum(500)).fetch("f.test/forum/t/a/12/400");
		expect([content.slice(0, 11), notes[0]]).toEqual(["## Post 400", expect.stringContaining("320 of 500 posts")]);
	});

	test("a limit leaves the posts that came, and the page is read if none did or it is no thread", async () => {
		const net = await forum(65, { "f.test/forum/t/12/posts.json": { status: 429 } });
		expect((await net.fetch("f.test/forum/t/a/12")).notes[0]).toContain("20 of 65 posts");
		expect((await net.fetch("f.test/forum/t/a/13")).text).toMatch(/Discourse's API failed.*The web page itself/s);
		expect((await net.fetch("f.test/forum/latest")).notes).toEqual([]);
	});
});
