"""The store in real graphs, which stop for a reviewer and start their node again."""

import asyncio
import runpy

import pytest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

from tiebreak_client.langgraph import TiebreakStore, WriteHeld, WriteRefused

ANN = ("memories", "ann")
THREAD = {"configurable": {"thread_id": "1", "user": "ann"}}


class Scribe(BaseChatModel):
    """Remembers each line that it is told, and then repeats what its tools said."""

    _llm_type = "scribe"

    def bind_tools(self, tools):
        return self

    def _generate(self, messages, stop=None, run_manager=None):
        lines = messages[0].text.splitlines() if len(messages) == 1 else []
        calls = [{"name": "manage_memory", "args": {"content": line}, "id": line} for line in lines]
        reply = AIMessage("\n".join(each.text for each in messages[2:]), tool_calls=calls)
        return ChatResult(generations=[ChatGeneration(message=reply)])


@pytest.fixture
def example(client, api):
    api.set_policy("human_in_loop")
    TiebreakStore(client).put(ANN, "home", {"content": "home is Leeds"})
    return runpy.run_path("examples/langgraph_agent.py")


def texts(client):
    return sorted(item.value["content"] for item in TiebreakStore(client).search(ANN))


@pytest.mark.parametrize(
    ("decision", "told", "standing"),
    [
        ({"action": "keep_new"}, "created memory", "home is York"),
        ({"action": "keep_old"}, "Not stored", "home is Leeds"),
        ({"action": "manual", "manual_content": "home is Hull"}, "Not stored", "home is Hull"),
    ],
)
def test_the_example_waits_for_the_reviewer_and_writes_nothing_twice(
    example, client, api, decide_while_waiting, decision, told, standing
):
    decide_while_waiting(**decision)
    answer = example["chat"](example["build_agent"](Scribe(), client), client, "ann", "pet is Rex\nhome is York")

    of_pet, of_home = answer.split("\n", 1)
    assert ("created memory" in of_pet, told in of_home) == (True, True), answer
    assert texts(client) == [standing, "pet is Rex"]
    assert len(api.list("decisions", action="write")) == 3
    assert api.list("decisions", action="repeat") == []


def test_an_async_graph_that_is_resumed_too_soon_says_that_the_write_is_held(example, client, api):
    agent = example["build_agent"](Scribe(), client)
    (paused,) = asyncio.run(agent.ainvoke({"messages": "home is York"}, THREAD))["__interrupt__"]
    assert (paused.value["clashes_with"], paused.value["namespace"]) == (["home is Leeds"], list(ANN))

    state = asyncio.run(agent.ainvoke(Command(resume="keep_new"), THREAD))
    assert "held until a reviewer decides" in state["messages"][-1].text
    assert (texts(client), len(api.list("memories"))) == (["home is Leeds"], 2)


def test_a_node_that_starts_again_ends_as_one_pass_would_and_keeps_its_own_interrupt(example, client, api):
    def node(state):
        for colour in ("red", "blue", "red"):
            store.put(ANN, "van", {"content": f"van is {colour}"})
        store.delete(ANN, "move")
        store.put(ANN, "move", {"content": "home is York"})
        return {"answer": interrupt("Go on?")}

    store = TiebreakStore(client, on_held="interrupt")
    graph = StateGraph(dict).add_node(node).add_edge(START, "node").compile(checkpointer=InMemorySaver())
    (paused,) = graph.invoke({}, THREAD)["__interrupt__"]
    with pytest.raises(WriteHeld):
        graph.invoke(Command(resume={paused.id: "too soon"}), THREAD)
    api.resolve(api.open_conflicts()[0], "keep_new")

    assert [each.value for each in graph.invoke(None, THREAD)["__interrupt__"]] == ["Go on?"]
    assert graph.invoke(Command(resume="yes"), THREAD) == {"answer": "yes"}
    assert (texts(client), len(api.list("memories"))) == (["home is York", "van is red"], 5)


def test_outside_a_graph_a_held_write_raises(example, client):
    with pytest.raises(WriteHeld):
        TiebreakStore(client, on_held="interrupt").put(ANN, "move", {"content": "home is York"})


def graph_of(node, client):
    store = TiebreakStore(client, on_held="interrupt")
    graph = StateGraph(dict).add_node("node", lambda state: node(store)).add_edge(START, "node")
    return graph.compile(checkpointer=InMemorySaver())


def test_a_second_pass_spares_what_was_put_since_its_delete_and_keeps_its_own_value(example, client, api):
    def node(store):
        store.delete(ANN, "pet")
        store.put(ANN, "move", {"content": "home is York", "n": 2})

    store, graph = TiebreakStore(client), graph_of(node, client)
    with pytest.raises(WriteHeld):
        store.put(ANN, "move", {"content": "home is York", "n": 1})
    (paused,) = graph.invoke({}, THREAD)["__interrupt__"]
    store.put(ANN, "pet", {"content": "pet is Tom"})
    api.resolve(api.open_conflicts(memory=paused.value["memory_id"])[0], "keep_new")

    graph.invoke(Command(resume={paused.id: False}), THREAD)
    assert (texts(client), store.get(ANN, "move").value["n"]) == (["home is York", "pet is Tom"], 2)


def test_a_value_that_was_rejected_before_raises_without_a_pause(example, client, api):
    graph = graph_of(lambda store: store.put(ANN, "move", {"content": "home is York"}), client)
    graph.invoke({}, THREAD)
    api.resolve(api.open_conflicts()[0], "keep_old")
    with pytest.raises(WriteRefused):
        graph.invoke({}, {"configurable": {"thread_id": "2"}})
