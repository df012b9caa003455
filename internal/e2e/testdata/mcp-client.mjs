// Drives `skillpkg mcp` with the official TypeScript SDK. Arguments: the folder
// with node_modules, then the server's command.
import assert from "node:assert/strict";
import { createRequire } from "node:module";

const [peers, command, ...args] = process.argv.slice(2);
const sdk = (path) => createRequire(`${peers}/`)(`@modelcontextprotocol/sdk/${path}`);
const { ElicitRequestSchema, ResultSchema } = sdk("types.js");

const client = new (sdk("client/index.js").Client)({ name: "test", version: "1" }, { capabilities: { elicitation: {} } });
const answers = [{ action: "decline" }, { action: "accept", content: { approve: true } }];
client.setRequestHandler(ElicitRequestSchema, () => answers.shift());
client.onerror = (err) => assert.fail(err); // such as a line on stdout that is not protocol
await client.connect(new (sdk("client/stdio.js").StdioClientTransport)({ command, args, env: process.env }));
const call = (name, input) => client.callTool({ name, arguments: input });

const { tools } = await client.listTools();
assert.equal(tools.find((t) => t.name == "run_echo").inputSchema.properties.n.maximum, 9);
assert.match((await call("list_skills", {})).content[0].text, /^oak\/echo: /m);
assert.match((await call("load_skill", { name: "oak/echo" })).content[0].text, /Body of echo/);
assert.deepEqual((await call("run_echo", { n: 3 })).structuredContent, { n: 3 });
const refused = await call("run_echo", { n: 30 });
assert.ok(refused.isError);
assert.match(refused.content[0].text, /"field":"n"/);
assert.deepEqual((await call(tools.find((t) => t.title == "oak/汇总").name, { input: [1] })).structuredContent, { output: [1] });
assert.ok((await call("run_pay", {})).isError);
assert.ok(!(await call("run_pay", {})).isError);
assert.equal(answers.length, 0);

const { skills } = await client.request({ method: "skills/list" }, ResultSchema);
for (const { uri } of skills) assert.match((await client.readResource({ uri })).contents[0].text, /Body of/);
assert.equal((await client.listResources()).resources.length, skills.length);
assert.deepEqual((await client.request({ method: "skills/get", params: { uri: skills[0].uri } }, ResultSchema)).skill, skills[0]);
await client.close();
console.log("done");
