%% erl -noinput -run crowd main COUNT: so many processes wait under 0 to 7 calls.
%% The first then prints a line, and reads standard input to its end under 20.
-module(crowd).
-export([main/1]).

main([Count]) ->
    Main = self(),
    [receive Pid -> ok end || N <- lists:seq(1, list_to_integer(Count)), Pid <- [spawn(fun() -> nest(N rem 8, Main) end)]],
    down(20),
    halt().

nest(0, Main) -> Main ! self(), wait();
nest(N, Main) -> [nest(N - 1, Main)].

wait() -> receive never -> ok end.

down(0) ->
    {ok, Input} = file:open("/dev/stdin", [read, raw]),
    io:format("ready~n"),
    file:read(Input, 1);
down(N) -> [down(N - 1)].
