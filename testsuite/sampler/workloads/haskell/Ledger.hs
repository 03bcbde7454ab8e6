-- A small service: clients send lines, and a server parses and books them.
module Ledger (start) where

import Control.Concurrent
import Control.Exception
import Control.Monad
import qualified Data.ByteString.Char8 as Bytes
import Data.Char
import Data.IORef
import qualified Data.IntMap as IntMap
import Data.List
import GHC.Conc
import Text.ParserCombinators.ReadP
import Text.Printf

data Order = Transfer Int Int Integer | Audit

newtype Refused = Refused String deriving Show

instance Exception Refused

order :: ReadP Order
order = (Audit <$ string "audit") +++ (Transfer <$> (string "move" *> number) <*> number <*> number)
  where
    number :: Num a => ReadP a
    number = skipSpaces *> (foldl' (\n c -> 10 * n + fromIntegral (digitToInt c)) 0 <$> munch1 isDigit)

book :: IntMap.IntMap (TVar Integer) -> Order -> STM Integer
book accounts Audit = sum . take 3 . sortOn negate <$> mapM readTVar (IntMap.elems accounts)
book accounts (Transfer from to amount) = do
  left <- change from (subtract amount)
  when (left < 0) (throwSTM (Refused "overdrawn"))
  change to (+ amount)
  where
    change key by = case IntMap.lookup key accounts of
      Nothing -> throwSTM (Refused ("no account " ++ show key))
      Just account -> readTVar account >>= \old -> let new = by old in new <$ (writeTVar account $! new)

start :: IO (Int -> IO Int)
start = do
  accounts <- traverse newTVarIO (IntMap.fromList [(key, 2 ^ (70 :: Int)) | key <- [0 .. 5]])
  requests <- newChan
  served <- newIORef (0 :: Int)
  let serve line = case readP_to_S (order <* eof) (Bytes.unpack line) of
        [(parsed, _)] -> show <$> atomically (book accounts parsed)
        _ -> throwIO (Refused "syntax")
      count = atomicModifyIORef' served (\n -> (n + 1, ()))
  replicateM_ 2 . forkIO . forever $ do
    (line, reply) <- readChan requests
    answer <- handle (\(Refused why) -> return why) (serve line `finally` count)
    putMVar reply $! Bytes.pack answer
  return $ \n -> bracket (forkIO (newEmptyMVar >>= takeMVar)) killThread $ \_ -> do
    reply <- newEmptyMVar
    let line = if n `mod` 5 == 0 then "audit" else printf "move %d %d %d" (n `mod` 7) (n `mod` 6) (n `mod` 1000)
    writeChan requests (Bytes.pack line, reply)
    Bytes.length <$> takeMVar reply
