%% Busy for ever: erl -noinput -run work compiler, and likewise mixed or heaps.
-module(work).
-export([compiler/0, mixed/0, heaps/0, twice/1]).
-record(order, {id, items = [], total = 0.0}).

%% The compiler works on many renamed copies of this file's functions, and the result is loaded and purged.
compiler() ->
    {ok, Forms} = epp:parse_file("work.erl", []),
    Functions = [F || {function, _, _, _, _} = F <- Forms],
    Records = [R || {attribute, _, record, _} = R <- Forms],
    Copies = [setelement(3, F, list_to_atom(lists:concat([element(3, F), N]))) || N <- lists:seq(1, 8), F <- Functions],
    Module = [{attribute, 1, module, copy} | Records] ++ Functions ++ Copies,
    forever(fun() ->
        {ok, copy, Code} = compile:forms(Module, [export_all]),
        code:purge(copy),
        {module, copy} = code:load_binary(copy, "copy.erl", Code)
    end).

mixed() ->
    Echo = spawn(fun echo/0),
    Table = ets:new(orders, []),
    forever(fun() ->
        [guarded(N) || N <- lists:seq(1, 60)],
        texts(40), numbers(60), orders(Table, 40), down(3000),
        [begin Echo ! {self(), N}, receive N -> ok after 5000 -> late end end || N <- lists:seq(1, 20)],
        [receive {'DOWN', Ref, _, _, _} -> ok end || {_, Ref} <- [spawn_monitor(fun() -> down(200) end) || _ <- [1, 2, 3]]],
        {ok, _} = file:read_file_info("work.erl", [raw]),
        erlang:garbage_collect(Echo)
    end).

%% Heaps of all sizes grow and shrink under stacks of all depths.
heaps() -> forever(fun() -> [resize(Depth, Size) || Depth <- [2, 40, 900], Size <- [100, 3000, 200000]] end).

resize(0, Size) ->
    Kept = [{binary:copy(<<0>>, 8), erlang:make_tuple(Size, N)} || N <- [1, 2, 3]],
    erlang:garbage_collect(),
    put(kept, tuple_size(element(2, lists:last(Kept)))),
    erlang:garbage_collect();
resize(Depth, Size) when Depth rem 2 == 0 -> {resize(Depth - 1, Size)};
resize(Depth, Size) -> [Depth, resize(Depth - 1, Size)].

forever(Round) -> Round(), erlang:display(warm), again(Round).
again(Round) -> Round(), again(Round).

echo() -> receive {From, N} -> From ! N, echo() end.

down(0) -> erlang:yield(), 0;
down(N) -> down(N - 1) + 1.

twice(N) -> 2 * N.

guarded(N) ->
    try {failing(N rem 9, N), N} of
        {Value, _} -> Value
    catch
        throw:Thrown -> Thrown;
        error:_:Trace -> length(Trace)
    after
        put(last, N)
    end.

failing(0, N) -> throw(N);
failing(1, N) -> {1 div (N - N)};
failing(2, N) -> {ok, _} = {twice(N), N};
failing(3, N) -> {list_to_integer(N)};
failing(4, N) -> {(get(last))(N)};
failing(5, N) -> {catch element(N, {a, b})};
failing(6, N) -> {apply(?MODULE, twice, lists:duplicate(1, N))};
failing(7, N) -> {maps:get(N, #{})}.

texts(0) -> <<>>;
texts(N) ->
    Text = << <<(C + N)/utf8>> || C <- [16#41, 16#3bb, 16#20ac, 16#1f600] >>,
    Size = lists:sum([C || <<C/utf8>> <= Text]),
    <<Head:3/bits, _/bits>> = term_to_binary({Text, Size}),
    <<(texts(N - 1))/bits, Head/bits, Size:21>>.

numbers(0) -> 1;
numbers(N) ->
    Big = numbers(N - 1) * 1000003 + N,
    case {Big rem 5, Big bsr 70, math:sqrt(N) / 3} of
        {0, High, _} when High > 0 -> Big - 1;
        {_, _, Root} when Root > 2 -> max(Big, Root);
        _ -> Big bxor N
    end.

orders(Table, Count) ->
    Index = maps:from_list([{{id, N}, #order{id = N, items = lists:seq(1, N rem 7)}} || N <- lists:seq(1, Count)]),
    maps:fold(fun(Key, #order{items = Items} = Order, Seen) when length(Items) < 9, is_map_key(Key, Index) ->
        ets:insert(Table, {Key, Order#order{total = lists:sum(Items) * 1.5}}),
        Seen#{Key => lists:sort(fun(A, B) -> {A, Key} >= {B, Key} end, Items)}
    end, #{}, Index).
