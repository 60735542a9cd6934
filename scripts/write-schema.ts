import { writeFileSync } from "node:fs";
import { ConfigSchema } from "../src/core/config/schema.ts";

const schema = { $schema: "http://json-schema.org/draft-07/schema#", title: "pi-essentials.json", ...ConfigSchema };
writeFileSync(
	new URL("../schemas/pi-essentials.schema.json", import.meta.url),
	`${JSON.stringify(schema, null, "\t")}\n`,
);
