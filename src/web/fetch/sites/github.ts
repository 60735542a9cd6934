/** GitHub: files, folders, READMEs, and issues and pull requests with their comments. */
import querystring from "node:querystring";
import { fenced } from "../../../core/fences.ts";
import { bodyText } from "../convert.ts";
import type { Download, Downloader } from "../download.ts";
import { markdownPage, type Page, withNotes } from "../page.ts";
import { statusError } from "../status.ts";
import { filePage, joinFacts, jsonOf, type PageSection, pageOf } from "./reader.ts";

const NOTE = "Read through GitHub's API.";
export const RAW_HOST = "https://raw.githubusercontent.com";
const LFS_HOST = "https://media.githubusercontent.com/media";
const PER_PAGE = 100;
const MAX_ITEMS = 300;
const MAX_REVIEWS = 1000;
/** GitHub lists no more of a folder. */
const MAX_ENTRIES = 1000;
const MAX_REF_SEGMENTS = 6;
/** First path segments that are GitHub's own pages, not an owner. */
const NOT_OWNERS =
	/^(about|advisories|apps|collections|enterprise|features|marketplace|orgs|resources|security|settings|solutions|sponsors|topics|trending|user-attachments|users)$/;

interface Post {
	id: number;
	user: { login: string } | null;
	body: string | null;
	created_at?: string;
	submitted_at?: string;
	/** Of a review. */
	state?: string;
	/** Of a comment on code. */
	path?: string;
	line?: number | null;
	diff_hunk?: string;
	in_reply_to_id?: number;
}

interface Issue extends Post {
	title: string;
	labels: { name: string }[];
	comments: number;
	merged?: boolean;
	draft?: boolean;
	review_comments?: number;
	changed_files?: number;
	head?: { label: string };
	base?: { label: string };
}

interface FolderEntry {
	name: string;
	type: string;
	html_url: string;
}

interface ChangedFile {
	filename: string;
	status: string;
	patch?: string;
}

export async function readGitHub(url: URL, downloader: Downloader): Promise<Page | undefined> {
	const [owner = "", name, view, ...rest] = url.pathname.split("/").filter(Boolean);
	if (!name || NOT_OWNERS.test(owner)) return undefined;
	const repo = new Repo(`${owner}/${name.replace(/\.git$/, "")}`, url, downloader);
	const [first = "", ...path] = rest;
	if (!view) return url.search.includes("tab=") && !url.search.includes("tab=readme") ? undefined : repo.readme();
	if ((view === "blob" || view === "raw") && path.length > 0) return repo.file(rest.join("/"));
	if (view === "tree" && first) return repo.folder(rest);
	if (view === "issues" && /^\d+$/.test(first)) return repo.issue(first);
	if (view === "pull" && /^\d+$/.test(first) && /^(files|changes)?$/.test(path.join("/"))) return repo.pull(first);
	return undefined;
}

export const isLfsPointer = (text: string): boolean =>
	/^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\n(?:ext-.*\s+)*oid sha256:/.test(text);

/** The file that the pointer at `rawUrl` stands for. */
export async function readLfsFile(rawUrl: URL, downloader: Downloader): Promise<Page> {
	const download = await get(LFS_HOST + rawUrl.pathname + rawUrl.search, "*/*", downloader);
	return filePage(download, downloader.signal);
}

class NotFoundError extends Error {}

async function get(url: string, accept: string, downloader: Downloader): Promise<Download> {
	const token = (process.env.GH_TOKEN || process.env.GITHUB_TOKEN)?.trim();
	const download = await downloader.get(new URL(url), { accept, ...(token && { authorization: `Bearer ${token}` }) });
	const { status, headers } = download;
	if (status === 200) return download;
	if (status === 401) throw new Error("GitHub refused the token in GH_TOKEN or GITHUB_TOKEN.");
	if (headers["x-ratelimit-remaining"] === "0") {
		throw new Error(`The hour's requests are used up.${token ? "" : " GITHUB_TOKEN raises the limit."}`);
	}
	if (status !== 404) throw statusError(download);
	throw new NotFoundError(`It was not found${token ? "" : "; a private repository needs GITHUB_TOKEN"}.`);
}

class Repo {
	private readonly name: string;
	private readonly url: URL;
	private readonly downloader: Downloader;

	constructor(name: string, url: URL, downloader: Downloader) {
		this.name = name;
		this.url = url;
		this.downloader = downloader;
	}

	async readme(): Promise<Page> {
		const text = bodyText(await this.api("readme", "application/vnd.github.raw+json"));
		const note = `This is the README, from GitHub's API. Files are under https://github.com/${this.name}/tree/HEAD`;
		return pageOf(this.url, this.name, [{ text, anchor: "readme" }], note);
	}

	/** A branch name can hold slashes, so the raw host is left to tell it from the path. */
	async file(refAndPath: string): Promise<Page> {
		const download = await get(`${RAW_HOST}/${this.name}/${refAndPath}`, "*/*", this.downloader);
		if (isLfsPointer(download.bytes.toString("latin1", 0, 1024))) return readLfsFile(download.url, this.downloader);
		return filePage(download, this.downloader.signal);
	}

	/** `segments` hold a ref and a path. The first `refLength` are tried as the ref, then one more. */
	async folder(segments: string[], refLength = 1): Promise<Page> {
		const query = querystring.stringify({ ref: querystring.unescape(segments.slice(0, refLength).join("/")) });
		const path = segments.slice(refLength).join("/");
		let entries: FolderEntry[] | FolderEntry;
		try {
			entries = jsonOf(await this.api(`contents/${path}?${query}`));
		} catch (error) {
			const mayBeLonger = error instanceof NotFoundError && path && refLength < MAX_REF_SEGMENTS;
			if (mayBeLonger) return this.folder(segments, refLength + 1);
			throw error;
		}
		if (!Array.isArray(entries)) return this.file(segments.join("/"));
		const lines = entries.map(({ name, type, html_url }) => `- [${name}${type === "dir" ? "/" : ""}](${html_url})`);
		const note = entries.length < MAX_ENTRIES ? NOTE : `${NOTE} It lists only the first ${MAX_ENTRIES} entries.`;
		return markdownPage(this.url, `${this.name}/${path}`, lines.join("\n"), note);
	}

	async issue(number: string): Promise<Page> {
		const issue = jsonOf<Issue>(await this.api(`issues/${number}`));
		const comments = await this.list<Post>(`issues/${number}/comments`, issue.comments);
		const sections = [opening(issue), ...comments.map((post) => comment(post, "Comment", "issuecomment-"))];
		return this.thread(number, issue, sections);
	}

	async pull(number: string): Promise<Page> {
		const pull = jsonOf<Issue>(await this.api(`pulls/${number}`));
		const [comments, reviews, onCode, files] = await Promise.all([
			this.list<Post>(`issues/${number}/comments`, pull.comments),
			this.reviews(number),
			this.list<Post>(`pulls/${number}/comments`, pull.review_comments),
			this.list<ChangedFile>(`pulls/${number}/files`, pull.changed_files),
		]);
		const verdicts = reviews.filter(({ body, state }) => body || state !== "COMMENTED");
		const talk = [
			...comments.map((post) => comment(post, "Comment", "issuecomment-")),
			...verdicts.map((post) => comment(post, `Review (${post.state?.toLowerCase()})`, "pullrequestreview-")),
			...onCode.map((post) =>
				comment(post, `Comment on ${post.path}${post.line ? `:${post.line}` : ""}`, "discussion_r"),
			),
		].sort((a, b) => a.at.localeCompare(b.at));
		const diffs = files.map(({ filename, status, patch }) => ({
			text: `### ${filename} (${status})\n\n${patch ? fenced(patch, "diff") : "GitHub gives no diff for this file."}`,
		}));
		const page = this.thread(number, pull, [opening(pull), ...talk, { text: "## Changed files" }, ...diffs]);
		if (reviews.length < MAX_REVIEWS) return page;
		return withNotes(page, `Only the first ${MAX_REVIEWS} reviews are here, so later verdicts may be missing.`);
	}

	/** A pull request does not say how many it has. Each reply on code counts as one. */
	private async reviews(number: string): Promise<Post[]> {
		const reviews: Post[] = [];
		for (let page = 1; reviews.length < MAX_REVIEWS; page++) {
			const more = await this.listPage<Post>(`pulls/${number}/reviews`, page);
			reviews.push(...more);
			if (more.length < PER_PAGE) break;
		}
		return reviews;
	}

	private thread(number: string, issue: Issue, sections: PageSection[]): Page {
		const long = Math.max(issue.comments, issue.review_comments ?? 0, issue.changed_files ?? 0) > MAX_ITEMS;
		const note = long ? `${NOTE} Only the first ${MAX_ITEMS} comments or files are here.` : NOTE;
		return pageOf(this.url, `${issue.title} · ${this.name}#${number}`, sections, note);
	}

	/** Asks only for the pages that `count` items fill, as an hour allows 60 requests without a token. */
	private async list<Item>(path: string, count = 0): Promise<Item[]> {
		const length = Math.ceil(Math.min(count, MAX_ITEMS) / PER_PAGE);
		const pages = Array.from({ length }, (_, index) => this.listPage<Item>(path, index + 1));
		return (await Promise.all(pages)).flat();
	}

	private async listPage<Item>(path: string, page: number): Promise<Item[]> {
		return jsonOf<Item[]>(await this.api(`${path}?per_page=${PER_PAGE}&page=${page}`));
	}

	private api(path: string, accept = "application/vnd.github+json"): Promise<Download> {
		return get(`https://api.github.com/repos/${this.name}/${path}`, accept, this.downloader);
	}
}

const author = ({ user }: Post): string => `@${user?.login ?? "ghost"}`;

function opening(issue: Issue): PageSection {
	const { title, state, merged, draft, head, base, labels, created_at, body } = issue;
	const facts = joinFacts(
		merged ? "merged" : state,
		draft && "draft",
		`opened by ${author(issue)} on ${created_at?.slice(0, 10)}`,
		head && `${head.label} into ${base?.label}`,
		labels.map(({ name }) => name).join(", "),
	);
	return { text: `# ${title}\n\n${facts}\n\n${body ?? ""}` };
}

function comment(post: Post, kind: string, anchorPrefix: string): PageSection & { at: string } {
	const at = post.created_at ?? post.submitted_at ?? "";
	// A hunk ends at the line that the comment is about.
	const code =
		post.diff_hunk && !post.in_reply_to_id && fenced(post.diff_hunk.split("\n").slice(-6).join("\n"), "diff");
	const text = [`## ${joinFacts(kind, author(post), at.slice(0, 10))}`, code, post.body].filter(Boolean).join("\n\n");
	return { at, text, anchor: anchorPrefix + post.id };
}
