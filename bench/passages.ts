/** How often one call holds the answer to a question on a saved page, and at what size and time. */
import { type Call, call } from "../test/harness/model.ts";
import { answers, type PageQuestion } from "../test/harness/page-questions.ts";
import { withUs } from "./contenders.ts";
import { inSandbox, inTurn, mean, median, type Suite, startPi, timeCall } from "./measure.ts";
import { alone, round } from "./rows.ts";
import { pageQuestions, type Site, withSite } from "./site.ts";

const measure = (site: Site, print: Parameters<Suite>[0]) =>
	inSandbox(withUs(site), async (box) => {
		const { tuned, heldOut } = pageQuestions();
		const rpc = await startPi(box);
		const urlOf = ({ page }: PageQuestion) => `${site.url}/saved/${page}`;
		const play = (made: Call) => timeCall(box, rpc, made, /./);

		async function score(name: string, questions: PageQuestion[], callFor, atLeast?: number) {
			const texts = await inTurn(questions, async (question) => {
				// Pi sends the whole conversation at every turn.
				await rpc.send({ type: "new_session" });
				return (await play(callFor(question))).result.text;
			});
			const share = 100 * mean(texts.map((text, index) => Number(answers(text, questions[index]))));
			const size = mean(texts.map((text) => text.length));
			const [, ours, goal] = alone({ name, unit: "%", ours: share, goal: atLeast && { atLeast } });
			const sizeGoal = atLeast ? alone({ name, unit: "characters", ours: size, goal: { atMost: 7000 } })[2] : "";
			print([name, `${ours} in ${round(size)} characters`, goal && `${goal} in ${sizeGoal}`]);
		}

		const firstPart = (question: PageQuestion) => call("web_fetch", { url: urlOf(question) });
		const find = (question: PageQuestion) => call("web_fetch", { url: urlOf(question), find: question.question });
		const read = ({ question }: PageQuestion) => call("web_search", { query: question, read: true });
		await score(`Of ${tuned.length} questions, a page's first part answers`, tuned, firstPart);
		await score("`find` answers", tuned, find, 75);
		await score(`Of ${heldOut.length} held out from tuning, \`find\` answers`, heldOut, find, 85);
		await score("`read: true` answers, with the right page among five", heldOut, read);

		const shares = await inTurn(tuned, async (question) => {
			await rpc.send({ type: "new_session" });
			const loading = await play(call("web_fetch", { url: urlOf(question), limit: 100 }));
			const { cacheId } = loading.result.structuredContent;
			const finding = await play(call("web_fetch", { cacheId, find: question.question }));
			return (100 * finding.ms) / loading.ms;
		});
		const name = "`find`'s time, as a share of reading the page";
		print(alone({ name, unit: "%", ours: median(shares), goal: { atMost: 100 } }));
	});

const suite: Suite = (print) => withSite((site) => measure(site, print));

export default suite;
