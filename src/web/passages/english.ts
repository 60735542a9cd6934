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
create make build construct generate produce, add insert append attach, define declare specify
remove delete drop discard erase strip, clear reset empty, skip ignore omit exclude
change modify alter edit update adjust, replace overwrite override substitute, update refresh upgrade
convert transform translate, copy clone duplicate, move rename, merge combine join concatenate
split divide separate, sort order, filter select choose pick, find search locate lookup
read load parse, write save store, retrieve fetch obtain access, show display print output
send transmit emit, receive accept, pass supply provide give, return yield result, keep retain preserve
start begin launch spawn, run execute invoke call, stop end terminate kill abort cancel, exit quit close
finish complete end done, wait block hang pause, continue resume, repeat retry loop iterate, fire emit trigger
enable activate, disable deactivate suppress, allow permit let support, prevent avoid stop, reject refuse deny
check test verify validate, decide determine detect, compute calculate evaluate, compare difference differ versus
configure setting option configuration config, install setup, require necessary mandatory must
throw raise, catch handle, error exception failure fail wrong, bug issue problem, fix repair solve resolve
protect secure, recommend suggest advise prefer, increase grow raise, decrease reduce lower, limit maximum max restrict
argument parameter arg param, function method, field attribute property member, item element entry value
list array sequence, dictionary dict map mapping, record row entry, folder directory dir, string text, character char letter
number integer numeric digit, count number total, position index offset, size length, kind type, name identifier
library package module dependency, program application app, flag option switch, variable var, environment env
database db, repository repo, documentation docs manual, password secret credential, login authenticate auth
permission privilege, link url address, mail email, memory ram, image picture photo, blank empty
example sample, version release, deprecated obsolete legacy, concurrent parallel simultaneous
big large, small little, largest biggest highest maximum, smallest lowest minimum, first initial, last final
fast quick speed performance, easy simple, hard difficult, same equal identical equivalent
several multiple many, whole entire full, unique distinct, safe secure, danger dangerous risk risky unsafe
usually typically normally generally, old previous earlier, new latest recent
cost price fee pay charge, buy purchase, percent percentage, company business organization, reason cause because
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
