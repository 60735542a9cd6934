/** English words that say nothing about a topic, and words that a question may use in place of a page's own. */
import { stemmer } from "stemmer";

const STOP_WORDS = new Set(
	`a an the of to in on at by for from with into as and or but if so than then that this these those it its there here
	is are was were be been being am do does did doing have has had having can could should would will shall may might
	i me my we us our you your he she they them their s t d ll m re ve don doesn didn isn aren won any some about up out
	what which who whom whose when where why how whether just please get make way want need tell ever really still`.split(
		/\s+/,
	),
);

/** Each group ends at a comma or a line's end. A word can be in several. */
const SYNONYMS = `
create make build construct generate produce, add insert append include attach, define declare specify
remove delete drop discard erase strip omit, clear reset empty wipe purge, skip ignore omit exclude bypass
change modify alter edit update mutate adjust, replace overwrite override substitute swap, update refresh renew upgrade
convert transform translate encode cast, copy clone duplicate, move rename relocate, merge combine join concatenate
split divide separate partition chunk, sort order rank arrange, filter select choose pick, find search locate lookup
read load parse decode, write save store persist, retrieve fetch obtain access, show display print output render
send transmit emit deliver post, receive accept, pass supply provide give, return yield result, keep retain preserve remain
start begin launch spawn initialize, run execute invoke call, stop end terminate halt kill abort cancel, exit quit close shutdown
finish complete end done, wait block hang pause stall, continue resume proceed, repeat retry loop iterate, fire emit trigger
enable activate, disable deactivate suppress, allow permit let support, prevent avoid stop forbid, reject refuse deny block
check test verify validate ensure, decide determine detect, compute calculate evaluate, compare difference differ versus
configure setting option configuration config, install setup, require need necessary mandatory must, optional omit
throw raise, catch handle, error exception failure fail wrong, crash abort fatal, bug defect issue problem, fix repair solve resolve
hide conceal mask, protect secure defend guard mitigate, recommend suggest advise prefer best, use employ apply
increase grow raise increment, decrease reduce shrink lower decrement, limit maximum max cap restrict, cut truncate trim
argument parameter arg param, function method procedure, field attribute property member column, item element entry value
list array sequence, dictionary dict map mapping, record row entry, folder directory dir, string text, character char letter
number integer numeric digit, count number total, position index offset, size length, kind type sort, name identifier label alias
parent base superclass, child subclass derived, library package module dependency, program application app process, binary executable
flag option switch, variable var, environment env, database db, repository repo, documentation docs manual, syntax synopsis usage grammar
password secret credential, login signin authenticate auth, permission privilege right, link url address, mail email
memory ram heap, disk storage, image picture photo, extension suffix, bracket brace parenthesis, blank empty
example sample, version release, default unset, deprecated obsolete legacy, concurrent parallel simultaneous
big large huge, small little tiny, largest biggest greatest highest maximum, smallest lowest least minimum, first initial, last final
fast quick speed performance efficient, slow delay latency, easy simple, hard difficult, same equal identical equivalent
several multiple many, whole entire full, unique distinct duplicate, infinite endless unlimited forever, missing absent
valid legal allowed acceptable, invalid illegal malformed, safe secure, danger dangerous risk risky harm unsafe hazard
often frequency frequently every, usually typically normally generally, old previous earlier, new latest recent
cost price fee pay charge expensive, cheap inexpensive affordable, money cash fund revenue, buy purchase, percent percentage
company business firm organization, job work task, people person user, child kid, house home, car vehicle
hot heat temperature, far distance, eat food dish meal, ill sick disease
hurt harm damage affect, help benefit improve, grade score rating, reason cause because, goal purpose aim, mean meaning term definition
`;

const synonymsByStem = new Map<string, string[]>();
for (const group of SYNONYMS.trim().split(/[,\n]/)) {
	const words = group.trim().split(" ");
	for (const word of words) {
		const stem = stemmer(word);
		const others = words.filter((other) => other !== word);
		synonymsByStem.set(stem, [...(synonymsByStem.get(stem) ?? []), ...others]);
	}
}

export const isStopWord = (word: string): boolean => STOP_WORDS.has(word);

export const synonymsOf = (word: string): string[] => [...new Set(synonymsByStem.get(stemmer(word)))];
