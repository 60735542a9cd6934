/**
 * Has V8 compile the HTTP client and the converter while the model is still writing its first call. Without this, the
 * first page takes about twice as long.
 */
import { htmlToMarkdown } from "../extract/html.ts";
import { exchangeInMemory } from "../http/client.ts";
import { decodeBody } from "./encoding.ts";

const SAMPLE = `<title>A</title><meta name="description" content="b"><script>c</script><!-- d -->
<nav class="menu"><ul><li><a href="/e">F</a></ul></nav><div class="post-body" style="color: red"><h1 id="g">H</h1>
<p>Some words, &amp; <a href="/i">a link</a> to <code>j</code>.<br><img src="k.png" alt="L"></p><ul><li><b>M</b></ul>
<pre class="language-js"><span>n</span></pre><table><tr><th>O<th>P<tr><td>q<td>r</table></div>
<header class="site-header flex"><button aria-label="S"><svg class="icon"><path d="t"/></svg></button></header>
<aside id="sideBar" class="widget related-posts"><h2>On this page</h2><ol><li><a href="#g" title="U &amp; V">H</a></ol></aside>
<section class="row hidden md:block" role="note"><span class="sr-only">W</span><time>1 May</time><p>A longer sentence.</section>
<form class="search"><input type="text"></form><footer><div class="share links"><a href="https://b.invalid/">X</a></div></footer>`;

export async function warmUp(): Promise<void> {
	await exchangeInMemory();
	// Text beyond Latin-1 is stored another way, and compiled for again.
	for (const sample of [SAMPLE, `${SAMPLE}…`]) {
		const { text } = decodeBody(Buffer.from(sample.repeat(120)), "text/html; charset=utf-8");
		await htmlToMarkdown(text, "https://a.invalid/");
	}
}
