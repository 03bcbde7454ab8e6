-- Repeats the workload that the first argument names, for ever. A turn is short,
-- so that the stepping after one collection sees most of it.
module Main (main) where

import Control.Concurrent
import Control.Exception
import Control.Monad
import qualified Data.Map as Map
import GHC.Conc
import Foreign.Ptr
import System.Environment
import System.Mem

import qualified Ledger

foreign import ccall unsafe "scramble" unsafeScramble :: Int -> IO Int
foreign import ccall safe "scramble" safeScramble :: Int -> IO Int
foreign import ccall safe "apply_twice" applyTwice :: FunPtr (Int -> IO Int) -> Int -> IO Int
foreign import ccall "wrapper" wrap :: (Int -> IO Int) -> IO (FunPtr (Int -> IO Int))

fib :: Int -> Int
fib n = if n < 2 then n else fib (n - 1) + fib (n - 2)

-- Some of these arguments go on the stack, above the innermost frame.
{-# NOINLINE spill #-}
spill :: Int -> Int -> Int -> Int -> Int -> Int -> Int -> Int -> Int
spill 0 a b c d e f g = a + b + c + d + e + f + g
spill n a b c d e f g = spill (n - 1) b c d e f g (a + n) * 3 + a

{-# NOINLINE compute #-}
compute :: Int -> IO Int
compute n = return $! fib (5 + n `mod` 4) + spill (n `mod` 9) n 1 2 3 4 5 6 + length (show n)

-- The fold is deep enough to need more than one chunk of stack.
{-# NOINLINE allocate #-}
allocate :: Int -> IO Int
allocate n = return $! Map.foldr (+) 0 table + fromInteger (foldr (\x s -> s `div` 2 + x) 0 [1 .. depth])
  where
    table = Map.fromListWith (+) [(k * n `mod` 13, k) | k <- [1 .. 20]]
    depth = if n `mod` 64 == 0 then 3000 else 10

{-# NOINLINE descend #-}
descend :: Int -> Int -> IO Int
descend 0 n = if even n then throwIO Overflow else evaluate (sum (map (n `div`) [2, 1, 0]))
descend depth n = (mask_ (descend (depth - 1) n) >>= evaluate . succ) `finally` evaluate (length (show n))

recover :: Int -> IO Int
recover n = descend (n `mod` 4) n `catch` \e -> return $! length (show (e :: ArithException))

-- Two threads hand a number to and fro, so each often waits in retry.
transact :: IO (Int -> IO Int)
transact = do
  there <- newTVarIO Nothing
  back <- newTVarIO Nothing
  let receive box = readTVar box >>= maybe retry (\n -> n <$ writeTVar box Nothing)
      checked n = (when (odd n) (throwSTM Underflow) >> return n) `catchSTM` \e -> return $! length (show (e :: ArithException))
  _ <- forkIO . forever . atomically $ receive there >>= checked >>= writeTVar back . Just
  return $ \n -> do
    atomically (writeTVar there (Just n))
    atomically ((receive back >>= checked) `orElse` retry)

{-# NOINLINE callOut #-}
callOut :: Int -> IO Int
callOut n = do
  results <- mapM unsafeScramble [n .. n + 3]
  total <- safeScramble (sum results)
  return $! length (show total)

-- A collection in the inner callback moves the stacks of the calls that wait.
callBack :: IO (Int -> IO Int)
callBack = do
  inner <- wrap $ \n -> when (n `mod` 16 == 0) performMinorGC >> compute n
  outer <- wrap $ \n -> if n `mod` 3 == 0 then applyTwice inner n else compute n
  return $ \n -> yield >> applyTwice outer n >>= \r -> return $! r + 1

main :: IO ()
main = do
  [name] <- getArgs
  turn <- case name of
    "pure" -> return compute
    "allocation" -> return allocate
    "exceptions" -> return recover
    "stm" -> transact
    "calls" -> return callOut
    "callbacks" -> callBack
    "ledger" -> Ledger.start
    _ -> fail ("no workload is named " ++ name)
  -- With -threaded, a forked thread runs on a worker and not under main.
  done <- newEmptyMVar
  let turns from = forM_ [from .. from + 999] (turn >=> evaluate)
  forM_ [0, 1000 ..] $ \from -> do
    _ <- forkFinally (turns from) (putMVar done)
    takeMVar done >>= either throwIO return
    turns from
