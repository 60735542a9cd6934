/** The words of a search or a tool, reduced so that different ways to say a thing meet. */

const STOP_WORDS = `a an the of to in on at by for from with into onto and or as is are be was were been it its this that these those
	we you your our do does did can could should would will please some any there their them they if then than
	how what which when where whether s t using use used via about across`;

/** Short forms, which mean just what they stand for. */
const SHORT_FORMS = `
	pr:pull request, mr:merge request, repo:repository, dir:directory, db:database, msg:message, img:image,
	pic:image, env:environment, var:variable, config:configuration, doc:document, js:javascript, perf:performance,
	info:information, param:parameter, arg:argument, auth:authentication, a11y:accessibility, k8s:kubernetes,
	gh:github, org:organization, app:application, md:markdown, prop:property, dm:direct message, eval:evaluate,
	exec:execute, mkdir:create directory, ls:list directory, rm:delete, mv:move, cp:copy, cat:read file, folder:directory`;

/** A line holds words that can stand for each other. With `>`, those before it can mean those after, but not back. */
const RELATED = `
	create add make new insert
	create add new > post
	open start submit file report raise leave > create
	get read fetch retrieve
	show view see look lookup display dump print load inspect check download > get read list
	all every available exist enumerate browse > list
	search find query lookup
	grep locate look filter > search
	update edit modify change patch set
	rename close reopen assign replace alter fix > update edit
	rename > move
	delete remove
	erase drop forget destroy clear discard trash purge wipe unlink disconnect > delete
	write save store
	remember memorize note > add create memory
	send post publish
	say tell announce notify > send post message
	reply respond answer
	reply > comment
	append > add patch children
	run execute evaluate
	start begin launch
	record > start
	stop end finish cancel kill
	close quit exit
	navigate go visit goto
	open load reload refresh > navigate
	select choose pick switch
	click tap
	button > click
	type enter fill input
	hit > press click
	enter escape > key
	upload attach
	sync rebase > update branch
	schema column > property
	archive > trash
	ask > question
	commit > push
	compress zip gzip archive
	sum add plus total
	copy duplicate clone
	wait pause sleep
	emulate simulate throttle mimic
	resize size viewport
	big biggest large largest smallest > size
	mobile phone tablet device offline > emulate
	enable disable turn > toggle
	color font > css
	screenshot capture
	image picture photo
	picture photo > screenshot
	png jpg jpeg gif audio > image media
	video screencast recording
	tab page
	site website webpage > page url browser
	url link address
	dialog alert popup modal confirm prompt
	dropdown select option combobox
	key keyboard shortcut hotkey keystroke
	mouse > hover click
	tooltip > hover
	script javascript code
	log console
	error warning > console log
	request traffic xhr
	http api traffic xhr > network
	performance speed slow profiling
	style css
	issue ticket bug
	comment feedback
	status state
	ci check build passing > status
	approve reject > review
	diff changed > file change
	history recent latest
	history log > commit
	repeat > echo
	user person people member someone teammate account
	i me my myself whoami > self
	who > user
	channel room conversation
	message chat
	reaction react emoji
	email mail
	event meeting appointment
	database table
	row entry > record database
	property field attribute
	information metadata detail stat
	content text body
	paragraph heading bullet > block
	nested > children
	readme source > file content
	disk local > file filesystem
	entity node
	relation relationship link connect edge
	fact note > observation
	multiple several many batch bulk
	whole entire full
	small tiny little
	tree hierarchy structure`;

/** Enough of English endings that `entities`, `created` and `creating` meet `entity` and `create`. */
function stem(word: string): string {
	if (word.length < 3) return word;
	const singular = word.replace(/(?<=..)ies$/, "y").replace(/(?<=ss|sh|ch|x)es$|(?<=.[^su])s$/, "");
	const root = singular.replace(/(?<=[aeiouy].*)(?<=...)(ing|(?<!e)ed)$|(?<=...[ts])ion$/, "");
	return root.replace(/(?<=..)([^aeiouls])\1$/, "$1").replace(/(?<=...)e$/, "");
}

/** What each word met so far comes down to. It starts with the words that say nothing, and the short forms. */
const known = new Map<string, string[]>(STOP_WORDS.split(/\s+/).map((word) => [word, []]));
for (const pair of SHORT_FORMS.split(",")) {
	const [short = "", long = ""] = pair.trim().split(":");
	for (const form of [short, `${short}s`]) known.set(form, long.split(" ").map(stem));
}

export function wordsOf(text: string): string[] {
	const words: string[] = [];
	for (const word of text.toLowerCase().match(/\p{Script=Han}|[\p{L}\p{N}]+/gu) ?? []) {
		const roots = known.get(word) ?? [stem(word)];
		if (!known.has(word)) known.set(word, roots);
		for (const root of roots) words.push(root);
	}
	return words;
}

/** For names such as `getFileInfo`. Prose keeps its `GitHub` whole. */
export const splitCamelCase = (name: string): string => name.replace(/([a-z\d])(?=[A-Z])/g, "$1 ");

const related = new Map<string, Set<string>>();
for (const line of RELATED.trim().split("\n")) {
	const [from = [], to = from] = line.split(">").map(wordsOf);
	for (const word of from) related.set(word, new Set([...(related.get(word) ?? []), ...to]));
}

export function relatedTo(word: string): string[] {
	return [...(related.get(word) ?? [])].filter((other) => other !== word);
}

const VERBS = {
	read: "get list read retrieve fetch search find query show view see look lookup check inspect dump browse download",
	write:
		"create add make new insert post append write save send update edit modify change patch set move rename link connect",
	delete: "delete remove erase forget destroy clear discard purge drop trash wipe unlink",
};
export type Intent = keyof typeof VERBS;
const intents = new Map(
	Object.entries(VERBS).flatMap(([intent, verbs]) => wordsOf(verbs).map((verb) => [verb, intent as Intent])),
);

const PLURALS = /\b[a-z]{2,}[^su\W]s\b/gi;

export const isVerb = (word: string): boolean => intents.has(word);
export const hasPlural = (text: string): boolean => text.search(PLURALS) >= 0;

/** What a query or a tool's name sets out to do, going by its first known verb. A question reads. */
export function intentOf(text: string): Intent | undefined {
	if (/^(what|which|who|when|where|why|how (?!to|do|can)|did|does|is|are)\b/i.test(text)) return "read";
	// `updates` and `links` are nouns.
	const verbs = wordsOf(text.replace(PLURALS, "")).flatMap((word) => intents.get(word) ?? []);
	// `API-post-search` searches.
	return /\bpost\b/i.test(text) ? verbs.at(-1) : verbs[0];
}
