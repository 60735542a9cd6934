/** A thread on a Discourse forum, whose page holds only its first posts. */
import { htmlToMarkdown } from "../../extract/html.ts";
import { withoutCredentials } from "../../http/client.ts";
import { type Downloader, nextHop } from "../download.ts";
import type { Page } from "../page.ts";
import { statusError } from "../status.ts";
import { joinFacts, jsonOf, type PageSection, pageOf } from "./reader.ts";

/** `/t/slug/12/3` or `/t/12/3`, perhaps below a folder. The last number is a post's. */
const THREAD_PATH = /^(.*?)\/t\/(?:(?!\d+(?:\/|$))[^/]+\/)?(\d+)(?:\/(\d+))?(?:\/|$)/;
const PER_REQUEST = 20;
const MAX_POSTS = 300;

interface Post {
	id: number;
	post_number: number;
	username: string;
	created_at?: string;
	/** Its HTML. */
	cooked: string;
	reply_to_post_number?: number | null;
	accepted_answer?: boolean;
}

interface Thread {
	title: string;
	/** `stream` has the id of every post. */
	post_stream: { posts: Post[]; stream?: number[] };
}

export async function readDiscourse(url: URL, downloader: Downloader): Promise<Page | undefined> {
	const [, folder, id, linked] = THREAD_PATH.exec(url.pathname) ?? [];
	if (!id) return undefined;
	async function api(path: string): Promise<Thread> {
		const download = await downloader.get(nextHop(url, `${url.origin}${folder}/t/${id}${path}`), {
			accept: "application/json",
		});
		if (download.status !== 200) throw statusError(download);
		return jsonOf<Thread>(download);
	}

	const thread = await api(".json");
	const { posts, stream = [] } = thread.post_stream;
	const isNew = (postId: number): boolean => !posts.some((post) => post.id === postId);
	const missing = stream.slice(0, MAX_POSTS).filter(isNew);
	const paths: string[] = [];
	for (let at = 0; at < missing.length; at += PER_REQUEST) {
		const ids = missing.slice(at, at + PER_REQUEST).map((postId) => `post_ids[]=${postId}`);
		paths.push(`/posts.json?${ids.join("&")}`);
	}
	// This gives the posts around the linked one.
	if (Number(linked) > MAX_POSTS) paths.push(`/${linked}.json`);
	// A forum that limits requests still leaves the posts that it gave, and the note counts them.
	for (const more of await Promise.allSettled(paths.map(api))) {
		if (more.status === "fulfilled") posts.push(...more.value.post_stream.posts.filter((post) => isNew(post.id)));
	}

	const address = withoutCredentials(url);
	const sections: PageSection[] = [{ text: `# ${thread.title}` }];
	for (const post of posts.sort((a, b) => a.post_number - b.post_number)) {
		sections.push(await sectionOf(post, address, downloader.signal));
	}
	let note = `Read through Discourse's API: ${posts.length} of ${Math.max(stream.length, posts.length)} posts.`;
	if (stream.length > MAX_POSTS) note += ` For those around post N, read ${url.origin}${folder}/t/${id}/N.`;
	// The first posts are the context of an early one. A late one would lie beyond the first part.
	if (Number(linked) > PER_REQUEST) address.hash ||= `post_${linked}`;
	return pageOf(address, thread.title, sections, note);
}

async function sectionOf(post: Post, url: URL, signal: AbortSignal): Promise<PageSection> {
	const { markdown } = await htmlToMarkdown(post.cooked, url.href, { whole: true, signal });
	const heading = joinFacts(
		`Post ${post.post_number}`,
		post.accepted_answer && "accepted answer",
		`@${post.username}`,
		post.created_at?.slice(0, 10),
		post.reply_to_post_number && `reply to post ${post.reply_to_post_number}`,
	);
	return { text: `## ${heading}\n\n${markdown}`, anchor: `post_${post.post_number}` };
}
